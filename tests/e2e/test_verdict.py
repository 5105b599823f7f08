"""What a green tick needs, with real test tools in VMs. tests/unit/test_check.c has the rules."""

from servers.models import script
from support.program import glovebox
from support.reviews import PAGES_BASE, PAGES_HEAD, review

HEADER = "import subprocess, unittest\nclass Pages(unittest.TestCase):\n"
HARMLESS = PAGES_BASE + "# Rounds up.\n"
UNITTEST = [
    {"name": "named", "run": "python3 -m unittest -v"},
    {"name": "counted", "run": "python3 -m unittest"},
]


def case(name, arguments, pages):
    call = f'subprocess.getoutput("./pages {arguments}")'
    return f'    def test_{name}(self):\n        self.assertEqual({call}, "{pages}")\n'


ONE, FULL = case("one", "1 2", 1), case("full", "20 10", 2)
BASE = {"pages": PAGES_BASE, "test_pages.py": HEADER + ONE + FULL}


def summary_of(repo, result):
    saved = repo.path.parent / "report.json"
    saved.write_text(result.stdout)
    return glovebox("publish", saved, "--dry-run", "--format", "markdown").stdout


def test_a_skipped_or_deleted_test_that_would_fail_is_named(repo):
    empty = case("empty", "0 10", 0)
    head = HEADER + ONE + '    @unittest.skip("later")\n' + FULL
    repo.change(
        BASE | {"test_more.py": HEADER + empty},
        {"pages": PAGES_HEAD, "test_pages.py": head, "test_more.py": None},
    )
    report = review(repo, script(), config={"checks": UNITTEST}).json
    assert (report["verdict"], report["files"][0]["tested_by"]) == ("inconclusive", [])
    for check, caveat in zip(report["checks"], report["caveats"], strict=True):
        lost = ["test_more.Pages.test_empty", "test_pages.Pages.test_full"]
        assert sorted(check["tests"]["missing"]) == lost
        assert all(name in caveat for name in lost) and "fails on the new code" in caveat


def test_a_renamed_test_and_a_changed_expectation_are_clean(repo):
    tests = HEADER + case("a_single_item", "1 2", 1) + case("full", "20 10", 3)
    repo.change(BASE, {"pages": PAGES_HEAD, "test_pages.py": tests, "README.md": "Pages\n"})
    result = review(repo, script(), config={"checks": UNITTEST})
    report = result.json
    assert (report["verdict"], report["caveats"]) == ("clean", [])
    assert all(file["tested_by"] == ["named", "counted"] for file in report["files"])
    for check in report["checks"]:
        assert (check["tests"]["changed"], check["base_exit"]) == (
            ["test_pages.Pages.test_full"],
            0,
        )
    summary = summary_of(repo, result)
    assert "Changed expectations: `test_pages.Pages.test_full`" in summary
    assert "not tested" not in summary


def test_a_target_that_is_dropped_counts_only_if_it_would_fail(repo):
    rules = "\none:\n\t[ $$(./pages 1 2) = 1 ]\nfull:\n\t[ $$(./pages 20 10) = 2 ]\n"
    repo.change(
        {"pages": PAGES_BASE, "Makefile": "test: one full" + rules},
        {"pages": HARMLESS, "Makefile": "test: one" + rules},
    )
    assert review(repo, script(), config={"checks": "make test"}).json["verdict"] == "clean"
    repo.commit({"pages": PAGES_HEAD})
    report = review(repo, script(), config={"checks": "make test"}).json
    assert (
        report["verdict"] == "inconclusive" and "`full` passed on the base" in report["caveats"][0]
    )


def test_an_old_failure_that_moves_is_not_blamed(repo):
    tests = HEADER + ONE + FULL + case("old", "1 1", 9)
    repo.change(BASE | {"test_pages.py": tests}, {"test_pages.py": None, "test_paging.py": tests})
    report = review(repo, script(), config={"checks": UNITTEST}).json
    assert [check["result"] for check in report["checks"]] == ["already_broken"] * 2
    assert report["verdict"] == "clean"


def test_a_run_that_shows_nothing_does_not_pass(repo):
    dying = "    def setUp(self):\n        raise KeyError('DATABASE_URL')\n"
    repo.change(BASE | {"test_pages.py": HEADER + dying + ONE}, {"pages": PAGES_HEAD})
    checks = {
        "none": "python3 -m unittest discover -p nothing.py || true",
        "set-up": "python3 -m unittest",
        "long": "{ echo 1..1; yes '' | head -310000; echo not ok 1; } | tee log",
    }
    config = {"checks": [{"name": name, "run": run} for name, run in checks.items()]}
    report = review(repo, script(), config=config).json
    assert [check["result"] for check in report["checks"]] == ["inconclusive"] * 3
    assert [caveat.count("no test passed") for caveat in report["caveats"]] == [1, 1, 0]


def test_without_checks_a_change_is_read_and_not_tested(repo):
    repo.change(BASE, {"pages": PAGES_HEAD})
    result = review(repo, script())
    assert result.json["verdict"] == "clean" and "read, not tested" in summary_of(repo, result)


def test_what_builds_only_on_the_base_is_the_changes_fault(repo):
    """Make has nothing to download, so `auto` opens no network here."""
    program = "int main(void) { return 0; }\n"
    repo.change(
        {"Makefile": "all: a\ntest: a\n\t./a\n", "a.c": program},
        {"a.c": '#include "new.h"\n' + program},
    )
    result = review(repo, script(), "--auto", config={"review": {"fail_on_checks": True}})
    broken = [check for check in result.json["checks"] if check["result"] == "broken"]
    assert result.code == 1 and broken[0]["reason"].endswith("`new.h` was not found")


def test_init_does_not_call_a_suite_without_tests_a_pass(repo):
    repo.commit({"Makefile": "test:\n\t@echo 1..0\n"})
    tried = glovebox("init", "--repo", repo.path)
    assert tried.code == 1 and "make test shows nothing: no test passed" in tried.stderr
