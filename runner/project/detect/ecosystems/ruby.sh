# shellcheck shell=bash
# For ruby.c.

# conda-forge's Ruby remembers the names of the compilers that built it.
link_compilers() {
  ruby -rrbconfig -e 'puts RbConfig::CONFIG.values_at("CC", "CXX", "AR").map { |tool| tool.split[0] }' |
    while read -r tool; do
      command -v "$tool" >/dev/null || ln -s "$(command -v "${tool##*-}")" "/usr/local/bin/${tool##*/}" || true
    done
}

# Only RSpec's JSON names the examples that pass, so this writes it as JUnit. After an error outside
# the examples it writes nothing, as only RSpec's own output then tells what happened.
rspec_to_junit() {
  jq -er 'def xml: gsub("[\u0001-\u0008\u000b-\u001f]"; "") | @html;
    select(.summary.errors_outside_of_examples_count == 0) | "<testsuite>",
    (.examples[] | "<testcase name=\"\(.full_description | xml)\">" + ({passed: "", pending: "<skipped/>"}[.status] //
      "<failure>\(.exception.message | xml)</failure>") + "</testcase>"), "</testsuite>"' \
    "$1" >.glovebox-junit.xml || rm -f .glovebox-junit.xml
}
