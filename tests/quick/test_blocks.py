"""The report, the summary, the page, the required check and the exit code give one answer."""

import re
from pathlib import Path

import pytest

from support.hosted import hosted_pull
from support.program import glovebox

UNREAD = [{"path": "a.txt", "reviewed": False, "reason": "budget"}]
BROKEN = [{"name": "Unit", "result": "broken", "head_exit": 1, "base_exit": 0}]
TOO_GRAVE = "1 finding is high or worse (`review.fail_on`)"
BREAKS = "this change breaks 1 check (`review.fail_on_checks`)"
INCOMPLETE = "the review is not complete"
STRICT = {"fail_on": "high", "fail_on_checks": True}

# The severity of a finding, other fields of the report, its settings; the blocks and the exit code.
CASES = {
    "clean": (None, {}, STRICT, [], 0),
    "a caveat": (None, {"caveats": ["A step failed."]}, STRICT, [], 0),
    "no settings": ("critical", {"checks": BROKEN}, {}, [], 0),
    "a mild finding": ("medium", {}, STRICT, [], 0),
    "a grave finding": ("critical", {}, STRICT, [TOO_GRAVE], 1),
    "a broken check": (None, {"checks": BROKEN}, STRICT, [BREAKS], 1),
    "partial": (None, {"files": UNREAD}, {}, [INCOMPLETE], 3),
    "partial, in a job that may pass": (
        None,
        {"files": UNREAD},
        {"fail_on_partial": False},
        [INCOMPLETE],
        0,
    ),
    "failed": (None, {"status": "failed", "blocks": []}, {}, ["the review failed"], 3),
    "skipped": (None, {"status": "skipped"}, {}, ["the review was skipped"], 0),
    "all at once": (
        "high",
        {"files": UNREAD, "checks": BROKEN},
        STRICT,
        [INCOMPLETE, TOO_GRAVE, BREAKS],
        1,
    ),
}


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.hub.may_write |= {"checks", "statuses"}
        yield pull


def assert_agreement(pr, step, blocks):
    is_clean = step.outputs["verdict"] == "clean"
    assert step.report["blocks"] == blocks
    assert (pr.conclusions[-1] in ("failure", "action_required")) == bool(blocks)
    assert (pr.hub.records.statuses[-1]["state"] != "success") == bool(blocks)
    sentence = f"Blocks the merge: {'; '.join(blocks)}." if blocks else "Does not block the merge."
    for summary in pr.summary, step.summary, pr.hub.records.check_runs[-1]["output"]["summary"]:
        heading, second = summary.split("\n\n")[:2]
        assert ("❌" in heading, "✅" in heading) == (bool(blocks), is_clean)
        assert second.replace("**", "").startswith(sentence)
    page = Path(step.outputs["html"]).read_text()
    tone, banner = re.search(r'class="verdict (\w+)".*?</h1>\n(<p>.*?</p>)', page).groups()
    assert tone == ("bad" if blocks else "clean" if is_clean else "warning")
    assert re.sub("<.*?>", "", banner).startswith(sentence.replace("`", ""))


@pytest.mark.parametrize("severity, fields, settings, blocks, code", CASES.values(), ids=CASES)
def test_every_output_agrees(pr, severity, fields, settings, blocks, code):
    findings = [pr.finding("A", 9, severity=severity)] if severity else []
    config = pr.config(str({"review": settings}).replace("True", "true").replace("False", "false"))
    step = pr.publish(*findings, config={"review": settings}, arguments=config, **fields)
    assert step.code == code, step
    assert_agreement(pr, step, blocks)


def test_the_authors_own_dismissal_still_blocks(pr):
    pr.hub.permissions["author"] = "write"
    finding = pr.finding("A", 9)
    pr.publish(finding, config={"review": STRICT})
    command = pr.command("/glovebox dismiss", login="author", under=pr.thread("A"))
    reason = "the author dismissed 1 finding, and another maintainer must dismiss it too"
    assert f"**Blocks the merge:** {reason}." in pr.summary
    for text in command.summary, Path(command.outputs["html"]).read_text():
        assert "the merge" not in text, "that job reviewed nothing, and so does not say"
    assert_agreement(pr, pr.publish(finding, config={"review": STRICT}), [reason])
    listed = glovebox("findings", "--pr", f"{pr.hub.name}#7", "--format", "json", env=pr.hub.env)
    assert listed.json["blocks"] == [reason]

    pr.command("/glovebox dismiss", under=pr.thread("A"))
    assert "**Does not block the merge.**" in pr.summary
    assert_agreement(pr, pr.publish(finding, config={"review": STRICT}), [])
