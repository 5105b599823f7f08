"""An author who dismisses a grave finding earns no green tick by that alone."""

import pytest

from support.hosted import hosted_pull

CAVEAT = "The author dismissed the finding"


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.hub.may_write.add("checks")
        pull.hub.permissions["author"] = "write"
        yield pull


def dismiss(pr, login):
    return pr.command("/glovebox dismiss", login=login, under=pr.thread("A"))


def assert_caveat(pr, step, conclusion="neutral"):
    sign = "⚠️" if conclusion == "neutral" else "❌"
    assert pr.summary.startswith(f"### {sign} Glovebox: inconclusive")
    assert pr.summary.count(CAVEAT) == 1
    assert pr.conclusions[-1] == conclusion
    assert CAVEAT in pr.hub.records.check_runs[-1]["output"]["summary"]
    assert step.outputs["verdict"] == step.report["verdict"] == "inconclusive", step
    assert CAVEAT in step.summary and CAVEAT in step.report["caveats"][0]


def test_the_caveat_lasts_until_another_maintainer_agrees(pr):
    pr.remember_all(pr.finding("A", 9, quote="BUG-first", severity="critical"))
    assert_caveat(pr, dismiss(pr, "author"))
    pr.hub.records.inline.pop()  # the author deletes the command
    assert_caveat(pr, pr.review())
    assert_caveat(pr, pr.review("--dry-run"))
    assert_caveat(pr, dismiss(pr, "author"))
    dismiss(pr, "stranger")
    shard = pr.review("--shard", "1/1").outputs["report"]
    assert_caveat(pr, pr.pull_event().start("publish", shard, env=pr.hub.env).finish())

    assert not dismiss(pr, "maintainer").report["caveats"]
    assert pr.summary.startswith("### ✅") and pr.conclusions[-1] == "success"
    assert "read, not tested" in pr.summary.lower()
    step = pr.pull_event().start("publish", shard, env=pr.hub.env).finish()
    assert step.outputs["verdict"] == pr.review().outputs["verdict"] == "clean"


@pytest.mark.parametrize(
    "fields, fail_on, conclusion",
    [
        ({"severity": "high"}, None, "neutral"),
        ({"severity": "high"}, "critical", "neutral"),
        ({"severity": "medium"}, "medium", "action_required"),
        ({"severity": "medium"}, None, "success"),
        ({"severity": "critical", "evidence": "preexisting"}, "low", "success"),
    ],
)
def test_which_findings_need_another_maintainer(pr, fields, fail_on, conclusion):
    finding = pr.finding("A", 9, **fields)
    pr.remember_all(finding, config={"review": {"fail_on": fail_on}})
    pr.hub.listed_through = pr.hub.records.next_id  # the list does not show the command yet
    step = pr.command(f"/glovebox dismiss {finding['id']}", login="author")
    if conclusion == "success":
        assert pr.summary.startswith("### ✅") and pr.conclusions[-1] == conclusion
    else:
        assert_caveat(pr, step, conclusion)


def test_the_outputs_of_a_dismissal_say_what_still_stands(pr):
    broken = {"name": "Unit", "result": "broken", "head_exit": 1, "base_exit": 0}
    findings = pr.finding("A", 9), pr.finding("B", 9, "b.txt")
    pr.remember_all(*findings, checks=[broken], config={"review": {"fail_on": "high"}})
    step = dismiss(pr, "maintainer")
    assert step.outcome == (0, "skipped"), step
    assert (step.outputs["verdict"], step.outputs["findings"]) == ("findings", "1")
    assert all("1 finding, 1 failing check" in text for text in (pr.summary, step.summary))
