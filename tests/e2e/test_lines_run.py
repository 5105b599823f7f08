"""Which changed lines the checks run, and whether the new tests pass without the change."""

import json
import re

from servers.models import script
from support.reviews import review

SETTINGS = ".github/glovebox.yml"
# The shell's own trace, as LCOV. Every line of lib.sh that is indented is a statement.
RUN_TESTS = r"""#!/bin/bash
exec 9>trace; BASH_XTRACEFD=9; PS4='+${BASH_SOURCE}:${LINENO}:'; set -x
. ./lib.sh; n=0
for t in tests/*; do n=$((n + 1)); . $t && echo "ok $n - $t" || echo "not ok $n - $t"; done
set +x; echo 1..$n; n=0; trace=$(<trace)
{ echo SF:lib.sh; while IFS= read -r line; do
  n=$((n + 1)); [[ $trace == *lib.sh:$n:* ]]; c=$?; [[ $line != ' '* ]] || echo DA:$n,$((!c))
done <lib.sh; } >lcov.info
"""
LIB = "pages() {\n  echo $(($1 / $2 + 1))\n}\n\nunused() {\n  echo old\n}\n"
FIXED = LIB.replace("$1 / $2 + 1", "($1 + $2 - 1) / $2")
PROJECT = {
    SETTINGS: json.dumps({"checks": [{"run": "./run-tests", "coverage": "*.info"}]}),
    "run-tests": RUN_TESTS,
    "lib.sh": LIB,
    "tests/old": "[ $(pages 1 10) = 1 ]",
}


def lines_run(report):
    return {file["path"]: file["coverage"] for file in report["files"] if file["coverage"]}


def test_a_weak_test_of_a_fix_on_a_target_that_has_moved(repo):
    head = {"lib.sh": FIXED.replace("old", "new"), "tests/weak": "[ $(pages 21 10) = 3 ]"}
    head["tests/old"] = "[ $(pages 2 10) = 1 ]"
    repo.change(PROJECT, head, "Fix a full last page")
    repo.on_main({"lib.sh": "# Two more\n# lines.\n" + LIB})
    first = review(repo, script())
    assert first.json["verdict"] == "clean", first
    assert lines_run(first.json) == {"lib.sh": {"run": [2], "not_run": [6]}}
    tests = first.json["checks"][0]["tests"]
    assert tests["new"] == tests["new_passing_on_base"] == ["tests/weak"]
    told = "".join(request.news for request in first.requests)
    assert re.search(r"(?s)<untrusted-(\w+)>.*base too:\ntests/weak.*</untrusted-\1>", told)
    assert "these changed lines: lib.sh:6" in told

    again = review(repo, script()).json
    assert {entry["tool"] for entry in again["ledger"]} <= {"stored_check", "finish"}
    assert (lines_run(again), again["checks"]) == (lines_run(first.json), first.json["checks"])
    summary = review(repo, script(), report_format="markdown").stdout
    assert "ran 1 of 2" in summary and "`tests/weak` passes without this fix" in summary


def test_a_change_of_which_no_line_ran_is_not_vouched_for(repo):
    repo.change(PROJECT, {"lib.sh": LIB.replace("old", "new")})
    report = review(repo, script()).json
    assert (report["verdict"], report["checks"][0]["result"]) == ("inconclusive", "passed")
    assert "ran none of the changed lines" in report["caveats"][0]


def test_a_good_test_and_a_report_that_cannot_be_read(repo):
    broken = PROJECT | {"run-tests": RUN_TESTS + "echo words >lcov.info"}
    repo.change(broken, {"lib.sh": FIXED, "tests/good": "[ $(pages 20 10) = 2 ]"}, "Fix it")
    report = review(repo, script()).json
    tests = report["checks"][0]["tests"]
    assert (tests["new"], tests["new_passing_on_base"]) == (["tests/good"], [])
    assert (report["verdict"], lines_run(report)) == ("clean", {})
    assert "`lcov.info` is not LCOV" in report["notes"][0]


def test_c_is_measured_in_a_run_of_its_own(repo):
    """Make has nothing to download, so `auto` opens no network here."""
    source = "int main(int count)\n{\n    if (count > %d)\n        return %d;\n    return 0;\n}\n"
    makefile = "test: a\n\t./a\na: a.c\n\tcc -w -o a a.c\n"
    repo.change({"Makefile": makefile, "a.c": source % (1, 1)}, {"a.c": source % (2, 2)})
    result = review(repo, script(), "--auto")
    assert lines_run(result.json) == {"a.c": {"run": [3], "not_run": [4]}}, result
    assert result.json["verdict"] == "clean"


def test_a_failure_to_measure_is_not_tried_again_on_the_same_code(repo):
    makefile = "test: a.c\n\ttest -z $$LIBRARY_PATH\n"
    repo.change({"Makefile": makefile, "a.c": "int a;\n"}, {"a.c": "int a = 1;\n"})
    for runs in 1, 0:
        report = review(repo, script(), "--auto").json
        assert [entry["tool"] for entry in report["ledger"]].count("coverage") == runs
        assert "does not pass while it is measured" in json.dumps(report["notes"])


def test_new_tests_inside_a_rust_file(repo):
    """The image has no Rust. Here the test `is_X` passes if the code above the tests has X."""
    cargo = """#!/bin/sh
for x in $(sed -n 's/.*fn is_\\(.*\\)().*/\\1/p' lib.rs); do
  n=$((n + 1)); head -n 1 lib.rs | grep -q $x || printf 'not '; echo "ok $n - is_$x"
done; echo 1..$n
"""

    def source(code, *tests):
        functions = "".join(f"    #[test]\n    fn is_{name}() {{}}\n" for name in tests)
        return f"fn {code}() {{}}\n\n#[cfg(test)]\nmod tests {{\n{functions}}}\n"

    base = {SETTINGS: "checks: [./cargo]", "cargo": cargo, "lib.rs": source("old_kept", "old")}
    repo.change(base, {"lib.rs": source("old_kept_new", "old", "kept", "new")})
    tests = review(repo, script()).json["checks"][0]["tests"]
    assert (tests["new"], tests["new_passing_on_base"]) == (["is_kept", "is_new"], ["is_kept"])
