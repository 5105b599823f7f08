"""Every way that a review starts, and what it does when it may not post."""

import signal
import threading
from pathlib import Path

import pytest

from servers.github import always, error, once
from servers.models import call, script, stall, status
from support.hosted import find_planted, hosted_pull, lines
from support.program import glovebox

ANNOTATION = "::error file=a.txt,line=9,endLine=9,title=first::Mind first."
EMULATION = "sandbox: {accel: tcg}\n"


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        yield pull


def annotated(step):
    return any(line.startswith(ANNOTATION) for line in step.annotations)


def test_a_pull_request_gets_progress_a_review_and_all_outputs(pr):
    shown = []
    pr.model.responder = lambda request: shown.append(pr.summary) or find_planted(request)
    pr.hub.pulls[7] |= {"title": "Tidy up", "body": "As discussed."}
    step = pr.review()
    assert step.outcome == (0, "complete"), step
    assert "review in progress" in shown[0] and "reviewing 2 changed files" in shown[0]
    assert "Tidy up\n\nAs discussed." in pr.prompts
    assert pr.thread("first")["line"] == 9 and pr.thread("first")["commit_id"] == pr.head
    assert pr.summary.startswith("### Glovebox: 1 finding\n")
    for text in "/actions/runs/99", step.report["sandbox"]["check"], "tokens in":
        assert text in pr.summary
    assert "Mind first." in step.summary and not step.annotations
    assert step.outputs["findings"] == "1" and float(step.outputs["cost-usd"]) > 0
    assert "first" in Path(step.outputs["sarif"]).read_text()
    assert '>upheld</span> <a href="#finding-1">' in Path(step.outputs["html"]).read_text()
    assert pr.review(*pr.config("review: {fail_on: high}")).code == 1


def test_an_ordinary_review_takes_at_most_21_requests(pr):
    pr.hub.may_write |= {"statuses", "checks", "contents"}
    config = pr.config("checks: ['true']\ngithub: {resolve_threads: true}")
    for number in range(95):
        pr.hub.say(f"Comment {number}", "stranger")
    pr.hub.issues = {1: "A report", 2: "Another"}
    pr.hub.pulls[7]["body"] = "Fixes #1 and #2."
    pr.push({"b.txt": lines("PROVEN-second")})
    step = pr.review(*config)
    names = [request.name for request in pr.hub.requests if "graphql" not in request.name]
    assert step.outcome == (0, "complete") and len(names) <= 21, names
    assert names.count("issues/update-comment") == 2, "there was room for progress"

    # A command, a thread to mark and resolve, a new finding and several conversations.
    pr.hub.pulls[7]["body"] = None
    pr.push({"b.txt": lines("repaired"), "c.txt": lines("BUG-third")})
    jury = [f"--model=anthropic/claude-{name}-4-5" for name in ("opus", "sonnet", "haiku")]
    step = pr.run(pr.comment_event(pr.hub.say("/glovebox review")), *config, *jury)
    names = [request.name for request in pr.hub.requests if "graphql" not in request.name]
    assert step.outcome == (0, "complete") and len(names) <= 21 + 1, names  # the permission
    assert len(step.report["usage"]["models"]) == len(jury)
    assert pr.titles == ["first", "second", "third"] and pr.resolved == ["second"]
    assert pr.conclusions == ["neutral"] and "USD in 2 runs" in pr.summary


def test_the_last_requests_of_the_hour_are_kept_for_posting(pr):
    pr.hub.remaining = 16
    pr.hub.may_write.add("checks")
    step = pr.review()
    assert step.outcome == (0, "complete") and pr.titles == ["first"] and pr.conclusions, step


def test_what_needs_no_review_is_skipped_and_costs_nothing(pr):
    pull = pr.hub.pulls_get(7)
    steps = {
        "is a draft": pr.pull_event(pull_request=pull | {"draft": True}),
        "is closed": pr.pull_event(pull_request=pull | {"state": "closed"}),
        "has moved": pr.pull_event(pull_request=pull | {"head": {"sha": "f" * 40}}),
        "not a new": pr.comment_event(pr.hub.say("Try /glovebox review")),
        "new `/glovebox`": pr.comment_event(pr.hub.say("/glovebox review"), action="edited"),
        "stranger does not have": pr.comment_event(pr.hub.say("/glovebox full", "stranger")),
        "not on a pull": pr.event("issue_comment", issue={"number": 3}, comment={}),
        "was deleted": pr.branch_event("push", "change", deleted=True),
        "has no base": pr.branch_event("workflow_dispatch", "main", inputs=None),
        "names no change": pr.event("schedule"),
    }
    for reason, step in steps.items():
        assert pr.run(step).outcome == (0, "skipped"), step
        assert reason in step.summary and "review skipped" in step.summary
        assert not (pr.model.requests or pr.hub.writes or pr.hub.git_requests)


def test_a_pull_request_that_lags_behind_its_push_is_waited_for(pr):
    before = pr.head
    pr.push({"c.txt": "new\n"})
    step = pr.pull_event(action="synchronize", before=before)
    pr.hub.push(before)
    pr.hub.fault = lambda request: pr.hub.push() if len(pr.hub.requests) == 3 else None
    assert pr.run(step).outcome == (0, "complete"), step


def test_a_forks_head_comes_from_the_pull_ref(pr):
    pr.hub.open_pull("change", fork=True)
    pr.repo.git("checkout", "-q", "main")
    pr.repo.git("branch", "-q", "-D", "change")
    step = pr.run(pr.pull_event("pull_request_target"), *pr.config(EMULATION))
    assert step.outcome == (0, "complete") and pr.titles == ["first"], step


def test_a_fork_with_no_key_gets_the_checks_and_is_never_clean(pr):
    pr.hub.pulls[7]["head"]["repo"] = None  # the fork was deleted
    pr.hub.read_only = True
    config = pr.config(EMULATION + "checks: ['! grep BUG a.txt']")
    step = pr.review(*config, env={"ANTHROPIC_API_KEY": ""})
    assert step.outcome == (0, "skipped"), step
    assert "broken by this PR" in step.summary and "no model key" in step.summary
    assert "grep BUG" in step.annotations[1] and not pr.hub.writes


def test_dependabot_gets_annotations_and_the_reason(pr):
    pr.hub.open_pull("change", author="dependabot[bot]")
    pr.hub.read_only = True
    step = pr.review(*pr.config(EMULATION))
    assert step.outcome == (0, "complete") and annotated(step), step
    assert "read-only token" in step.summary and len(pr.hub.writes) == 1


def test_access_and_keys_are_checked_before_anything_is_spent(pr):
    pr.hub.fault = always("issues/list-comments", error(403, "Resource not accessible"))
    step = pr.review()
    assert step.outcome == (2, "failed") and "`pull-requests: write`" in step.summary
    assert not pr.model.requests

    pr.hub.fault = lambda request: None
    pr.hub.read_only = True
    named = glovebox("review", "--pr", "octo/project#7", "--post", env=pr.env)
    assert named.code == 2 and "`pull-requests: write`" in named.stderr and not pr.model.requests

    pr.hub.read_only = False
    assert pr.review(env={"ANTHROPIC_API_KEY": ""}).outcome == (2, "failed")
    assert "review failed" in pr.summary and "ANTHROPIC_API_KEY" in pr.summary


def test_a_dispatch_finds_the_pull_request_of_a_branch_with_any_name(pr):
    pr.repo.git("branch", "-m", "fix/#12&é+x")
    pr.repo.git("branch", "release/#1", "main")
    pr.hub.open_pull("fix/#12&é+x", base="release/#1", draft=True)
    step = pr.run(pr.branch_event("workflow_dispatch", "fix/#12&é+x", inputs=None))
    assert step.outcome == (0, "complete") and pr.titles == ["first"], step
    assert pr.run(pr.branch_event("push", "fix/#12&é+x")).outcome == (0, "skipped")

    by_flag = pr.run(pr.branch_event("workflow_dispatch", "main"), "--pr", "7")
    by_input = pr.run(pr.branch_event("workflow_dispatch", "main", inputs={"pr": "#7"}))
    assert by_flag.report["pr"] == by_input.report["pr"] == 7
    assert pr.run(pr.branch_event("workflow_dispatch", "main"), "--pr", "8").code == 2


def test_a_branch_with_no_pull_request_gets_annotations(pr):
    pr.hub.pulls[7]["state"] = "closed"
    step = pr.run(pr.branch_event("push", "change"))
    assert step.outcome == (0, "complete") and annotated(step) and not pr.hub.writes, step

    pr.repo.git("tag", "v1")
    before = pr.repo.git("rev-parse", "HEAD")
    pr.repo.commit({"c.txt": "new\n"})
    pr.repo.git("branch", "-f", "main")
    for step, arguments in (
        (pr.branch_event("push", "main", before=before), ()),
        (pr.branch_event("workflow_dispatch", "change"), ("--base", "v1")),
    ):
        files = pr.run(step, "--preview", *arguments).report["files"]
        assert [file["path"] for file in files] == ["c.txt"], step


def test_a_named_pull_request_is_only_read_without_post(pr):
    pr.repo.git("checkout", "-q", "main")
    pr.repo.git("merge", "-q", "--no-ff", "change")
    pr.hub.pulls[7]["state"] = "closed"
    result = glovebox("review", "--pr", "octo/project#7", "--format", "json", env=pr.env)
    assert [finding["title"] for finding in result.json["findings"]] == ["first"], result
    assert not pr.hub.writes and "::" not in result.stderr


def test_a_named_pull_request_gets_the_review_with_post(pr):
    pr.hub.login = "maintainer"
    named = ("review", "--pr", "octo/project#7", "--post")
    assert glovebox(*named, env=pr.env).code == 0 and pr.titles == ["first"]
    pr.model.requests.clear()
    assert glovebox(*named, env=pr.env).code == 0 and not pr.model.requests
    assert pr.summary.startswith("### Glovebox: 1 finding")


def test_a_dry_run_posts_nothing(pr):
    step = pr.review("--dry-run")
    assert step.outputs["findings"] == "1" and not pr.hub.writes and not step.annotations


def test_a_change_too_large_for_githubs_diff_is_read_from_git(pr):
    pr.push({f"many/{n}.txt": f"{n}\n" * 70 for n in range(301)} | {"z.txt": "BUG-last\n"})
    step = pr.review()
    assert step.outcome == (0, "complete") and pr.titles == ["first", "last"], step
    assert "read 304 of 304 changed files" in pr.summary


def test_nothing_stale_is_posted_when_the_head_moves(pr):
    pr.hub.fault = once("pulls/list-files", lambda: pr.push({"a.txt": lines("repaired")}))
    step = pr.review()
    assert step.outcome == (0, "skipped") and "the head moved" in pr.summary, step
    assert not pr.threads and not pr.state["patch_ids"]
    assert "first" not in pr.summary and "Mind first." in step.summary


def test_a_pull_request_that_is_merged_as_the_run_starts_is_not_clean(pr):
    def merge():
        pr.repo.git("branch", "-f", "main")
        pr.hub.pulls[7]["state"] = "closed"

    pr.hub.fault = once("issues/list-comments", merge)
    assert pr.review().outcome == (0, "skipped") and "review skipped" in pr.summary


def test_a_command_in_a_forks_thread_says_where_to_give_it(pr):
    pr.publish(pr.finding("earlier", 9))
    pr.hub.open_pull("change", fork=True)
    pr.hub.read_only = True
    step = pr.command("/glovebox ask Why?", under=pr.thread("earlier"))
    assert step.outcome == (0, "skipped") and "in the conversation" in step.summary
    assert not pr.model.requests


def test_a_cancelled_run_says_so_unless_a_newer_one_has_the_summary(pr):
    def cancel(meanwhile):
        asked = threading.Event()
        pr.model.responder = lambda request: asked.set() or stall()
        step = pr.start(pr.pull_event(), "--full")
        assert asked.wait(200)
        meanwhile()
        step.process.send_signal(signal.SIGINT)
        assert step.finish().outcome == (3, "failed"), step

    def interrupt():
        first.process.send_signal(signal.SIGTERM)
        return error(502, applied=True)

    pr.hub.may_write.add("checks")
    pr.hub.fault = once("issues/create-comment", interrupt)
    first = pr.pull_event()
    assert pr.run(first, env={"GLOVEBOX_GITHUB_PACE_MS": 100}).code == 3
    assert "cancelled" in pr.summary and pr.conclusions == ["failure"]

    pr.publish(pr.finding("earlier", 9))
    cancel(lambda: None)
    assert "review failed" in pr.summary and "cancelled" in pr.summary and "earlier" in pr.summary
    cancel(pr.publish)
    assert pr.summary.startswith("### Glovebox: 1 finding")


def test_a_model_that_fails_is_shown_with_what_it_had_found(pr):
    found = call(
        "report_finding", path="a.txt", quote="BUG-first", severity="high", title="t", body="b"
    )
    pr.model.responder = script(found, status(400, "No more."), verdict=status(400))
    step = pr.review()
    assert step.code == 3 and "No more." in pr.summary, step
    assert step.outputs["status"] in pr.summary.split("\n")[0]
    assert pr.titles == ["t"] and not pr.state["patch_ids"]


def test_shards_never_post_and_publish_joins_them(pr):
    pr.push({"lib/c.txt": lines("BUG-second")})
    pr.hub.read_only = True
    reports = []
    for shard in "1/2", "2/2":
        reports.append(pr.review("--shard", shard).outputs["report"])
        assert not pr.hub.writes
    assert [Path(report).name for report in reports] == ["report-1.json", "report-2.json"]

    pr.hub.read_only = False
    half = pr.pull_event().start("publish", reports[0], env=pr.hub.env).finish()
    assert half.outcome == (3, "partial") and "shard 2/2 is missing" in pr.summary, half
    whole = pr.pull_event().start("publish", *reports, env=pr.hub.env).finish()
    assert whole.outcome == (0, "complete") and pr.titles == ["first", "second"], whole
    assert pr.review().outcome == (0, "complete") and not pr.model.requests
