"""A report chooses nothing, and no output claims more than the report bears out."""

import json
from pathlib import Path

import pytest

from servers.github import GitHub
from support.program import glovebox
from support.repos import Repo
from support.reviews import arguments_for
from support.workflow import Workflow

UNREAD = [{"path": "a.txt", "reviewed": False, "reason": "budget"}]
# No request is sent in these tests, so the model's address is never used.
MODEL = {"ANTHROPIC_API_KEY": "unused-key", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}


@pytest.fixture
def pr(repo, tmp_path):
    settings = "review: {fail_on: high, fail_on_checks: true}\n"
    repo.change({"a.txt": "one\n", ".github/glovebox.yml": settings}, {"a.txt": "two\n"})
    with GitHub(repo) as hub:
        hub.open_pull("change")
        yield Workflow(hub, tmp_path)


def test_an_unread_file_is_partial_everywhere(pr):
    lax = {"review": {"fail_on_partial": False}}
    step = pr.publish(files=UNREAD, verdict="clean", config=lax)
    assert step.outcome == (3, "partial") and step.outputs["verdict"] == "inconclusive"
    assert "partial review" in pr.summary and "Review partial" in step.log
    assert (step.report["status"], step.report["verdict"]) == ("partial", "inconclusive")
    (run,) = json.loads(Path(step.outputs["sarif"]).read_text())["runs"]
    assert not run["invocations"][0]["executionSuccessful"]

    (pr.folder / "lax.yml").write_text(json.dumps(lax))
    step = pr.publish(files=UNREAD, config=lax, arguments=["--config", pr.folder / "lax.yml"])
    assert step.outcome == (0, "partial")


def test_the_default_branch_says_what_fails_the_job(pr):
    lax = {"review": {"fail_on": "none", "fail_on_checks": False}}
    check = {"name": "unit", "result": "passed", "head_exit": 1, "base_exit": 0}
    assert pr.publish(checks=[check], config=lax).code == 1
    assert pr.publish(config=lax).code == 0
    assert pr.publish(pr.finding("A", 1), config=lax).code == 1


def test_a_report_cannot_choose_what_is_remembered(pr):
    preview = glovebox(*arguments_for(pr.repo), "--preview").json
    files = [{"path": path, "reviewed": True, "patch_id": "f" * 32} for path in ("a.txt", "b.txt")]
    pr.publish(files=files, replies_through=2**52)
    assert pr.state["patch_ids"] == [preview["files"][0]["patch_id"]]
    assert pr.state["replies_through"] == 0


def test_a_report_for_another_merge_base_is_refused(pr):
    step = pr.publish(base=pr.head)
    assert step.code == 2 and "review again" in step.log and not pr.hub.writes


def test_a_change_of_which_no_file_is_read_is_not_clean(repo):
    repo.change({"yarn.lock": "a\n"}, {"yarn.lock": "b\n"})
    result = glovebox(*arguments_for(repo), env=MODEL)
    assert (result.code, result.json["status"]) == (0, "complete")
    assert result.json["verdict"] == "inconclusive" and "`yarn.lock`" in result.json["caveats"][0]


def test_a_change_that_nothing_concerns_starts_no_vm(tmp_path):
    repo = Repo(tmp_path / "docs").change({"README.md": "a\n"}, {"README.md": "b\n"})
    config = {"setup": "false", "build": "false", "checks": [{"run": "false", "paths": "src/**"}]}
    report = glovebox(*arguments_for(repo, config), "--model", "none").json
    assert (report["status"], report["sandbox"]["vmm"], report["ledger"]) == ("skipped", None, [])


def test_source_that_no_check_vouches_for_is_a_caveat(pr):
    passed = {"name": "npm test", "result": "passed", "head_exit": 0, "base_exit": 0}
    file = {"path": "a.txt", "reviewed": True, "unread": "nothing", "needs_tests": True}
    step = pr.publish(files=[file], checks=[passed])
    assert step.outputs["verdict"] == "inconclusive" and "vouches for `a.txt`" in pr.summary
    step = pr.publish(files=[file | {"tested_by": ["npm test"]}], checks=[passed])
    assert step.outputs["verdict"] == "clean" and "not tested" not in pr.summary
