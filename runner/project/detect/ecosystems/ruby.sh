# shellcheck shell=bash
# For ruby.c.

# conda-forge's Ruby remembers the names of the compilers that built it.
link_compilers() {
  ruby -rrbconfig -e 'puts RbConfig::CONFIG.values_at("CC", "CXX", "AR").map { |tool| tool.split[0] }' |
    while read -r tool; do
      command -v "$tool" >/dev/null || ln -s "$(command -v "${tool##*-}")" "/usr/local/bin/${tool##*/}" || true
    done
}

# Only RSpec's JSON names the examples that pass, so this writes it as JUnit.
rspec_to_junit() {
  jq -r '"<testsuite>", (.examples[] | (.full_description | explode | map(select(. > 31)) | implode) as $name |
    @html "<testcase name=\"\($name)\">" + ({passed: "", pending: "<skipped/>"}[.status] //
    @html "<failure>\(.exception.message | gsub("[\u0001-\u0008\u000b-\u001f]"; ""))</failure>") + "</testcase>"),
    (select(.summary.errors_outside_of_examples_count > 0) | "<testcase name=\"loading\"><error/></testcase>"),
    "</testsuite>"' "$1" >.glovebox-junit.xml || rm -f .glovebox-junit.xml
}
