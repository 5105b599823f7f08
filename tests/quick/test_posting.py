"""Posting, through `glovebox publish`, which needs neither a model nor a VM."""

import json
import random
import time
from pathlib import Path

import pytest

from servers.github import TOKEN, GitHub, always, error, hang_up, once
from support.program import glovebox
from support.workflow import Workflow, marker_data, visible

ODD_PATH = "docs (old)/é [1].txt"


def numbered(**changes):
    return "".join(f"{changes.get(f'n{n}', f'line {n}')}\n" for n in range(1, 61))


@pytest.fixture
def pr(repo, tmp_path):
    """a.txt has hunks at 7 to 14 and 37 to 43."""
    repo.change(
        {"a.txt": numbered(), "gone.txt": "one\ntwo\n", "old.txt": "x\n" * 9 + "y\n"},
        {
            "a.txt": numbered(n10="ten", n11="eleven", n40="forty"),
            "gone.txt": None,
            "old.txt": None,
            ODD_PATH: "x\n" * 9 + "z\n",
            "logo.png": b"\x89PNG\0\0",
        },
    )
    with GitHub(repo) as hub:
        hub.open_pull("change")
        yield Workflow(hub, tmp_path)


def three(pr):
    return pr.finding("A", 10), pr.finding("B", 11), pr.finding("C", 40)


def place(comment):
    return comment["path"], comment["side"], comment.get("start_line"), comment["line"]


def test_one_review_holds_what_the_patch_can_anchor_and_the_summary_the_rest(pr):
    fix = {"suggestion": "fixed", "committable": True}
    step = pr.publish(
        pr.finding("range", 11, start_line=10, **fix),
        pr.finding("same line", 11, suggestion="untested"),
        pr.finding("two hunks", 40, start_line=13, **fix),
        pr.finding("deleted", 2, "gone.txt", side="base"),
        pr.finding("renamed", 10, ODD_PATH),
        pr.finding("outside", 25),
        pr.finding("no such file", 1, "other.txt"),
        pr.finding("binary", 1, "logo.png"),
        pr.finding("echo", 11, duplicate_of=pr.finding("range", 11)["id"], disposition="duplicate"),
        pr.finding("refuted", 10, evidence="refuted", disposition="dropped"),
    )
    assert step.outcome == (0, "complete"), step
    assert [request.name for request in pr.hub.writes] == [
        "pulls/create-review",
        "issues/create-comment",
        "repos/create-commit-status",
        "checks/create",
    ]
    assert {marker_data(thread)["title"]: place(thread) for thread in pr.threads} == {
        "range": ("a.txt", "RIGHT", 10, 11),
        "same line": ("a.txt", "RIGHT", None, 11),
        "two hunks": ("a.txt", "RIGHT", 37, 40),
        "deleted": ("gone.txt", "LEFT", None, 2),
        "renamed": (ODD_PATH, "RIGHT", None, 10),
    }
    committable = [t for t in pr.threads if "```suggestion\nfixed\n```" in t["body"]]
    assert committable == [pr.thread("range")]
    assert "```suggestion" not in pr.thread("same line")["body"]
    assert "Suggested for lines 13 to 40" in pr.thread("two hunks")["body"]
    assert "About echo." in pr.thread("range")["body"]

    assert pr.summary.startswith("### Glovebox: 8 findings")
    assert f"#discussion_r{pr.thread('range')['id']})" in pr.summary
    assert "About range." not in pr.summary and "refuted" not in pr.summary
    demoted = [f for f in step.report["findings"] if f["disposition"] == "summary"]
    assert sorted(f["title"] for f in demoted) == ["binary", "no such file", "outside"]
    for finding in demoted:
        assert finding["body"] in pr.summary and finding["reason"] in pr.summary
    assert "About range." in step.summary and not step.annotations
    assert step.outputs["findings"] == "8"
    assert json.loads(Path(step.outputs["sarif"]).read_text())["version"] == "2.1.0"
    assert "<h1>" in Path(step.outputs["html"]).read_text()


@pytest.mark.parametrize("wording", ["new", "old"])
def test_nothing_is_lost_when_github_refuses_a_line_that_its_patch_shows(pr, wording):
    def shrink_the_diff():
        patch = pr.hub.files(7)[0]["patch"]
        pr.hub.files(7)[0]["patch"] = patch[: patch.index("\n@@")]

    pr.hub.wording = wording
    pr.hub.fault = once("pulls/create-review", shrink_the_diff)
    step = pr.publish(*three(pr))
    assert step.outcome == (0, "complete"), step
    assert pr.titles == ["A", "B"] and "About C." in pr.summary
    assert [f["disposition"] for f in step.report["findings"]] == ["inline", "inline", "summary"]


def test_a_pending_review_sends_everything_to_the_summary(pr):
    pr.hub.pending_review = True
    assert pr.publish(*three(pr)).code == 0
    assert not pr.threads and all(f"About {title}." in pr.summary for title in "ABC")


@pytest.mark.parametrize("name", ["pulls/create-review", "issues/create-comment"])
@pytest.mark.parametrize(
    "fault",
    [error(502), error(502, applied=True), hang_up(applied=True), error(200, applied=True)],
    ids=["lost", "applied", "silent", "garbled"],
)
def test_a_write_that_fails_happens_once(pr, name, fault):
    pr.hub.fault = once(name, fault)
    assert pr.publish(*three(pr)).outcome == (0, "complete")
    assert pr.titles == ["A", "B", "C"]
    assert len(pr.hub.records.reviews) == len(pr.summaries) == 1


def test_only_the_missing_part_of_a_review_is_sent_again(pr):
    pr.hub.fault = lambda request: (
        request.name == "pulls/create-review"
        and request.body["comments"].pop()
        and error(502, applied=True)
    )
    assert pr.publish(*three(pr)).code == 0
    assert pr.titles == ["A", "B", "C"] and len(pr.hub.records.reviews) == 1


def test_a_review_is_not_repeated_after_the_summary_was_lost(pr):
    pr.hub.fault = always("issues/create-comment", error(503))
    failed = pr.publish(*three(pr))
    assert failed.outcome == (3, "failed") and "write the summary" in failed.summary
    assert len(failed.annotations) == 4

    pr.hub.fault = lambda request: None
    assert pr.publish(pr.finding("A", 10)).code == 0
    assert pr.titles == ["A", "B", "C"] and pr.summary.startswith("### Glovebox: 3 findings")


def test_rate_limits_are_waited_out_for_as_long_as_github_says(pr):
    reset = int(time.time()) + 2
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
    faults = [
        once("pulls/get", error(403, "API rate limit exceeded", headers=spent)),
        once("pulls/create-review", error(429, "Slow down", headers={"retry-after": "1"})),
        once("pulls/list-files", error(403, "You have exceeded a secondary rate limit")),
        once("issues/create-comment", error(422, "Comment was submitted too quickly")),
    ]
    pr.hub.fault = lambda request: next(filter(None, (fault(request) for fault in faults)), None)
    assert pr.publish(*three(pr), env={"GLOVEBOX_GITHUB_PACE_MS": 5}).code == 0

    def times(name):
        return [request.time for request in pr.hub.requests if request.name == name]

    assert times("pulls/get")[1] >= reset
    for name, wait in ("pulls/create-review", 1), ("pulls/list-files", 0.3):
        assert times(name)[1] - times(name)[0] >= wait - 0.01
    assert pr.titles == ["A", "B", "C"] and len(pr.summaries) == 1


def test_retries_and_waits_are_bounded(pr):
    pr.hub.fault = always("pulls/get", error(429, "Slow down"))
    assert pr.publish().outcome == (3, "failed") and len(pr.hub.requests) == 5
    pr.hub.fault = always("pulls/get", error(429, "Slow down", headers={"retry-after": "3600"}))
    step = pr.publish()
    assert "allowed in 3600 s" in step.log and len(pr.hub.requests) == 6


def test_writes_are_a_second_apart_by_default(pr):
    pr.publish(*three(pr), env={"GLOVEBOX_GITHUB_PACE_MS": ""})
    review, summary, *_ = pr.hub.writes
    assert summary.time - review.time >= 0.99


def test_huge_texts_fit_and_keep_their_markers(pr):
    def noise(size):
        return "```\n" + "é`" * 999 + random.Random(size).randbytes(size).hex()

    texts = {"body": noise(40000), "reproducer": noise(40001), "suggestion": noise(40002)}
    findings = [pr.finding(f"F{n}", 10 if n < 35 else 25, **texts) for n in range(70)]
    pr.hub.may_write |= {"statuses", "checks"}
    step = pr.publish(*findings, summary=noise(70000))
    assert step.outcome == (0, "complete"), step
    assert all(request.status < 400 for request in pr.hub.writes)
    assert len(pr.threads) == 35 and len(pr.hub.records.reviews) == 2
    assert all(f"F{n}**" in pr.summary for n in range(70))
    assert len(pr.state["verdict"]["findings"]) == 70
    assert len(step.summary.encode()) <= 1 << 20


def test_a_file_past_the_three_thousandth_goes_to_the_summary(pr):
    pr.repo.commit({f"many/{n:04}": f"{n}\n" for n in range(3001)})
    pr.hub.push()
    pr.publish(pr.finding("early", 1, "many/2900"), pr.finding("late", 1, "many/3000"))
    assert pr.titles == ["early"] and "About late." in pr.summary


@pytest.mark.parametrize("login", ["github-actions[bot]", "our-app[bot]", "maintainer"])
def test_a_second_run_edits_its_own_summary_and_repeats_nothing(pr, login):
    pr.hub.login = login
    for number in range(130):
        pr.hub.say(f"Comment {number}")
    pr.publish(*three(pr), pr.finding("outside", 25))
    (summary,) = pr.summaries
    summary["body"] = summary["body"].replace("\n", "\r\n")  # as after an edit in a browser
    pr.hub.page_size_max = 2
    pr.hub.requests.clear()

    step = pr.publish(*(f | {"title": "New words", "severity": "low"} for f in three(pr)))
    assert [request.name for request in pr.hub.writes] == [
        "issues/update-comment",
        "repos/create-commit-status",
        "checks/create",
    ]
    assert pr.summaries == [summary] and "About outside." in pr.summary
    assert {f["disposition"] for f in step.report["findings"]} == {"duplicate"}


def test_state_comes_only_from_our_own_comments_with_our_id(pr):
    pr.publish(pr.finding("A", 10))
    for comment in pr.summaries + pr.threads:
        comment["user"] = {"login": "mallory", "type": "User"}
    pr.hub.say("Quoting:\n" + pr.hub.records.comments[0]["body"], pr.hub.login)
    pr.publish(pr.finding("A", 10))
    assert pr.titles == ["A"] and len(pr.summaries) == 1

    pr.publish(pr.finding("A", 10), id="security", arguments=["--id", "security"])
    assert pr.titles == ["A", "A"] and len(pr.summaries) == 2


@pytest.mark.parametrize("damage", [(" v1 ", " v2 "), (" eJ", " AA")], ids=["newer", "corrupt"])
def test_unreadable_state_repeats_no_comment(pr, damage):
    pr.publish(*three(pr))
    for comment in pr.summaries + pr.threads:
        comment["body"] = comment["body"].replace(*damage, 1)
    step = pr.publish(*three(pr))
    assert step.code == 0 and "starts anew" in step.log
    assert len(pr.hub.records.inline) == 3 and len(pr.state["verdict"]["findings"]) == 3


def test_a_second_summary_from_a_race_is_removed(pr):
    pr.publish()
    pr.hub.say(pr.summaries[0]["body"], pr.hub.login)
    pr.publish()
    assert pr.summary.startswith("### ✅ Glovebox: no findings")


def test_a_comment_is_marked_fixed_and_can_reopen(pr):
    finding = pr.finding("A", 10, reproducer="./check", suggestion="mended", committable=True)
    pr.publish(finding)
    assert "```suggestion\nmended" in visible(pr.thread("A"))
    pr.publish(finding | {"earlier": True, "disposition": "duplicate", "state": "fixed"})
    assert visible(pr.thread("A")) == (
        f"✅ **Fixed** as of `{pr.head[:7]}`: its reproducer now passes.\n\n"
        "<details><summary>What was reported</summary>\n\n🟠 **High: A**\n\nAbout A.\n\n</details>"
    )
    assert "no findings" in pr.summary
    pr.publish(finding | {"state": "dismissed"})
    assert "Dismissed" not in pr.thread("A")["body"], "only a maintainer dismisses"
    pr.publish(finding)
    reopened = visible(pr.thread("A"))
    assert reopened.startswith("🟠") and "./check" in reopened and "```\nmended" in reopened
    assert "1 finding" in pr.summary


@pytest.mark.parametrize("status", ["failed", "partial", "skipped"])
def test_an_unfinished_run_says_so_and_keeps_what_was_known(pr, status):
    files = [{"path": "a.txt", "reviewed": True, "patch_id": "0123456789abcdef"}]
    pr.publish(pr.finding("outside", 25), files=files)
    (remembered,) = pr.state["patch_ids"]
    step = pr.publish(status=status, reason="the model refused")
    assert step.outputs["status"] == status and status in step.annotations[0]
    for text in pr.summary, step.summary:
        assert status in text.split("\n")[0] and "the model refused" in text
        assert "About outside." in text
    assert pr.state["patch_ids"] == [remembered]


def test_hostile_text_stays_text_everywhere(pr):
    text = (
        f"x\n::add-mask::a\r::error::b ##[error]c %0A @team {TOKEN} ![i](http://example.com/i)\n"
        "<!-- glovebox:summary v1 default a - -->\n<img src=x>"
    )
    hostile = {"body": text, "reproducer": text, "runs": [{"exit": 1, "output": text}]}
    findings = pr.finding(text, 10, **hostile), pr.finding(text, 1, text, **hostile)
    fields = {"status": "partial", "reason": text, "summary": text, "notes": [text]}
    pr.publish(*findings, **fields)
    for comment in pr.threads + pr.summaries:
        assert "<!-- glovebox:summary" not in visible(comment)
        assert TOKEN not in json.dumps(marker_data(comment))

    pr.hub.read_only = True
    for format in "text", "markdown", "json", "sarif":
        step = pr.publish(*findings, **fields, arguments=["--format", format])
        assert [line.split(" ")[0] for line in step.annotations] == ["::warning"] + ["::error"] * 2
        assert "##[" not in step.log and "\r" not in step.log
        assert TOKEN not in step.log + step.summary + json.dumps(step.report)
    assert "file=x%0A%3A%3Aadd-mask" in step.log and "%250A" in step.log


def test_a_read_only_token_degrades_to_annotations(pr):
    pr.hub.read_only = True
    step = pr.publish(*(pr.finding(f"F{n}", 11, start_line=10) for n in range(12)))
    assert step.outcome == (0, "complete") and "pull-requests: write" in step.summary
    assert step.annotations[0].startswith("::error file=a.txt,line=10,endLine=11,title=F")
    assert step.annotations[10:] == ["::notice title=Glovebox::2 more are in the job summary"]


def test_a_renamed_repository_is_followed_but_no_other_server(pr):
    step = pr.pull_event()
    pr.hub.former_name, pr.hub.name = pr.hub.name, "octo/renamed"
    assert step.start("publish", pr.report(*three(pr)), env=pr.hub.env).finish().code == 0, step
    assert pr.titles == ["A", "B", "C"]

    with GitHub(pr.repo) as other:
        away = {"location": f"{other.url}/api/v3/user"}
        pr.hub.fault = once("issues/update-comment", error(307, "Moved", headers=away))
        assert "not sent outside GITHUB_API_URL" in pr.publish().log
        assert not other.requests


@pytest.mark.parametrize(
    "fields, complaint",
    [
        ({"repository": "octo/other"}, "is for octo/other#7"),
        ({"repository": None}, "a local repository"),
        ({"pr": 8}, "is for octo/project#8"),
        ({"head": "f" * 40}, "review again"),
        ({"base": "main"}, "not a commit"),
        ({"id": "other"}, "give the same --id"),
        ({"schema": 2}, "upgrade"),
    ],
)
def test_a_report_for_something_else_is_refused(pr, fields, complaint):
    step = pr.publish(pr.finding("A", 10), **fields)
    assert step.outcome == (2, "failed") and complaint in step.log
    assert not pr.hub.writes


def test_a_report_cannot_forge_a_marker_through_an_id(pr):
    assert pr.publish(pr.finding("A", 10, id="a - -->")).code == 2
    assert pr.publish(pr.finding("A", 10), pr.finding("A", 10)).code == 2
    assert not pr.hub.requests


def test_outside_actions_the_caller_names_the_target(pr):
    report = pr.report(pr.finding("A", 10))
    printed = glovebox("publish", report, "--dry-run", "--format", "markdown", env=pr.hub.env)
    assert printed.code == 0 and "About A." in printed.stdout
    unnamed = glovebox("publish", report, env=pr.hub.env)
    assert unnamed.code == 2 and "--pr OWNER/REPO#N" in unnamed.stderr
    assert not pr.hub.requests

    named = ("publish", report, "--pr", "Octo/Project#7")
    for change, complaint in (
        ({"GITHUB_TOKEN": "a-wrong-token"}, "check GITHUB_TOKEN"),
        ({"GITHUB_SERVER_URL": ""}, "set GITHUB_SERVER_URL"),
    ):
        refused = glovebox(*named, env=pr.hub.env | change)
        assert refused.code == 2 and complaint in refused.stderr
    only_the_server = pr.hub.env | {"GITHUB_API_URL": "", "GITHUB_GRAPHQL_URL": ""}
    assert glovebox(*named, env=only_the_server).code == 0
    assert pr.titles == ["A"]


@pytest.mark.parametrize("github_pairs", [False, True])
def test_a_deleted_line_is_found_whoever_takes_its_file_for_renamed(repo, tmp_path, github_pairs):
    kept = numbered() if github_pairs else "nothing in common\n"
    repo.change({"old.txt": numbered(n5="guard")}, {"old.txt": None, "new.txt": kept})
    ours = {"path": "old.txt"} if github_pairs else {"path": "new.txt", "old_path": "old.txt"}
    with GitHub(repo) as hub:
        hub.open_pull("change")
        pr = Workflow(hub, tmp_path)
        claim = pr.finding("deleted", 5, ours["path"], side="base")
        pr.publish(claim, files=[ours | {"reviewed": True}])
        expected = "new.txt" if github_pairs else "old.txt"
        assert [place(comment) for comment in pr.threads] == [(expected, "LEFT", None, 5)]


def test_a_line_that_only_githubs_diff_has_gets_a_comment(repo, tmp_path):
    """The report takes the file for renamed, so its unchanged lines are outside the diff."""
    repo.change(
        {"old.txt": numbered(), "a.txt": numbered()},
        {"old.txt": None, "new.txt": "one\ntwo\n", "a.txt": numbered(n40="forty")},
    )
    outside = {"proximity": "file", "disposition": "summary", "reason": "outside the diff"}
    with GitHub(repo) as hub:
        hub.open_pull("change")
        pr = Workflow(hub, tmp_path)
        step = pr.publish(
            pr.finding("head", 2, "new.txt", **outside),
            pr.finding("far", 1, **outside),
            pr.finding("old", 1, "new.txt", evidence="preexisting", **outside),
            pr.finding("base", 30, "new.txt", side="base", **outside),
            pr.finding("one too many", 40, severity="low"),
            files=[{"path": "new.txt", "old_path": "old.txt", "reviewed": True}],
            config={"review": {"max_comments": 2}},
        )
        assert [place(comment) for comment in pr.threads] == [
            ("new.txt", "RIGHT", None, 2),
            ("old.txt", "LEFT", None, 30),
        ]
        assert [(f["disposition"], f["reason"]) for f in step.report["findings"]][:2] == [
            ("inline", None),
            ("summary", "outside the diff"),
        ]
