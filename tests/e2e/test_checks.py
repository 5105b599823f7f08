"""The project's checks in real VMs, and what they do to the verdict."""

import json

from servers.models import call, script
from support.program import glovebox
from support.reviews import PAGES_BASE, PAGES_HEAD, PAGES_SCRIPT, arguments_for, review

UNIT_TESTS = """import subprocess, unittest
class Pages(unittest.TestCase):
    def test_old(self): self.fail("always")
    def test_one(self): self.assertEqual(subprocess.getoutput("./pages 1 2"), "1")
    def test_full(self): self.assertEqual(subprocess.getoutput("./pages 20 10"), "2")
"""
JUNIT = """mkdir -p out; failure='<failure>wrong count</failure>'
[ "$(../pages 20 10)" != 2 ] || failure=
echo "<testsuite><testcase name='old'><failure/></testcase>
<testcase name='full'>$failure</testcase></testsuite>" >out/pages.xml; exit 1"""


def without_a_model(repo, config, report_format="json"):
    return glovebox(*arguments_for(repo, config, report_format), "--model", "none")


def results(report):
    return {check["name"]: check["result"] for check in report["checks"]}


def test_an_old_failure_does_not_hide_a_new_one(repo):
    stale = "<testsuite><testcase name='stale'><failure/></testcase></testsuite>"
    base = {"pages": PAGES_BASE, "test_pages.py": UNIT_TESTS, "web/out/stale.xml": stale}
    repo.change(base, {"pages": PAGES_HEAD})
    checks = [
        {"name": "unittest", "run": "python3 -m unittest"},
        {"name": "junit", "run": JUNIT, "dir": "web", "results": "out/*.xml"},
    ]
    result = review(repo, script(), config={"checks": checks, "review": {"fail_on_checks": True}})
    assert (result.code, result.json["status"], result.json["verdict"]) == (
        1,
        "complete",
        "findings",
    )
    unit, junit = result.json["checks"]
    (broken,) = unit["tests"]["broken"]
    (old,) = unit["tests"]["already_failing"]
    assert "test_full" in broken and "test_old" in old and unit["tests"]["total"] == 3
    assert (junit["tests"]["broken"], junit["tests"]["already_failing"]) == (["full"], ["old"])
    for text in f"broke the test {broken}", "'3' != '2'", "wrong count":
        assert text in result.requests[-1].news

    saved = repo.path.parent / "report.json"
    saved.write_text(result.stdout)
    for name in "text", "markdown":
        shown = glovebox("publish", saved, "--dry-run", "--format", name)
        assert shown.code == 1 and broken in shown.stdout and "'3' != '2'" in shown.stdout


def test_what_could_not_run_is_not_already_broken(repo):
    repo.change({"pages": PAGES_BASE, "all.sh": "no-such-tool\n"}, {"pages": PAGES_HEAD})
    checks = {
        "program": "no-such-tool test",
        "nested": "sh all.sh || exit 1",
        "hidden": 'got=$(no-such-tool 2>/dev/null) || true; [ "$got" = 1 ]',
        "piped": "no-such-tool | cat",
        "optional": "no-such-tool 2>/dev/null || true",
        "differently": "./pages 20 10; exit 1",
        "alike": "echo the same old failure; exit 1",
    }
    config = {"checks": [{"name": name, "run": run} for name, run in checks.items()]}
    config["checks"].append({"name": "hangs", "run": "sleep 600", "timeout_minutes": 0.02})
    result = review(repo, script(), config=config)
    report = result.json
    assert results(report) == dict.fromkeys(("program", "nested", "hidden", "hangs"), "not_run") | {
        "piped": "inconclusive",
        "optional": "passed",
        "differently": "inconclusive",
        "alike": "already_broken",
    }
    assert (result.code, report["status"], report["verdict"]) == (3, "partial", "inconclusive")
    assert "`no-such-tool` was not found; turn on `auto`" in report["reason"]
    assert len(report["caveats"]) == 2 and report["checks"][5]["base_output"] == "2\n"

    saved = repo.path.parent / "report.json"
    saved.write_text(json.dumps(report))
    assert "│   the same old failure" in glovebox("publish", saved, "--dry-run").stdout


def test_a_flaky_test_is_called_flaky(repo):
    """Each VM has fresh randomness, so of enough coins one fails and then passes."""
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    coins = """n=0; for byte in $(od -An -N64 -tu1 /dev/urandom); do n=$((n + 1))
        [ "$pages" = 2 ] || [ $((byte % 2)) = 0 ] || printf 'not '; echo "ok $n - coin $n"; done"""
    run = f"pages=$(./pages 20 10); echo 1..64\n{coins}"
    (check,) = without_a_model(repo, {"checks": run}).json["checks"]
    assert check["flaky"] and not set(check["tests"]["flaky"]) & set(check["tests"]["broken"])


def test_caveats_are_rare(repo):
    test = f"#!/bin/sh\n{PAGES_SCRIPT}\n"
    repo.change({"pages": PAGES_BASE, "test.sh": test}, {"pages": PAGES_BASE + "# Rounds up.\n"})
    config = {"checks": "./test.sh"}
    turn = [call("run", command=command) for command in ("no-such-tool", "./test.sh")]
    report = review(repo, script(turn), config=config).json
    assert (report["verdict"], report["caveats"]) == ("clean", [])

    repo.commit({"pages": PAGES_HEAD, "test.sh": "#!/bin/sh\nexit 0\n"})
    result = review(repo, script(turn[0]), config=config, report_format="markdown")
    heading = result.stdout.splitlines()[0]
    edited, lacking = (line for line in result.stdout.splitlines() if "**Caveat:**" in line)
    assert (result.code, heading) == (0, "### ⚠️ Glovebox: inconclusive")
    assert "edits `test.sh`" in edited and "for want of `no-such-tool`" in lacking
    assert "check passed" not in result.stdout


def test_a_line_that_fails_fails_its_step(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    lines = ["false\necho a", "echo b"]
    for step in "setup", "build":
        result = without_a_model(repo, {step: lines, "checks": "true"})
        assert result.json["status"] == "partial" and f"{step} failed" in result.json["reason"]
        assert f"{step} on the head: false\\necho a\\necho b\n" in result.stderr
    (check,) = without_a_model(repo, {"checks": [{"run": lines}]}).json["checks"]
    assert (check["head_exit"], check["output"]) == (1, "")


def test_a_detected_check_that_cannot_run_is_a_caveat(repo):
    """Make has nothing to download, so `auto` opens no network here."""
    repo.change({"Makefile": "test:\n\tno-such-tool\n"}, {"notes": "new\n"})
    result = review(repo, script(), "--auto")
    assert (result.code, result.json["status"]) == (0, "complete")
    assert "`no-such-tool` was not found" in result.json["caveats"][0]

    tried = glovebox("init", "--repo", repo.path)
    assert tried.code == 1 and "make test fails: `no-such-tool` was not found" in tried.stderr
    assert "Wrote .github/glovebox.yml" in tried.stdout
