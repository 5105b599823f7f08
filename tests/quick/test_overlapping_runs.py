"""Two runs on one pull request, with their API calls in any order. None needs a VM.

The properties try a seeded sample of orders. GLOVEBOX_ORDERS sets how many.
"""

import copy
import os
import random
import signal

import pytest

from servers.github import HOURLY_LIMIT, always, error, graphql_error, hang_up, once
from support.hosted import hosted_pull
from support.interleaving import Interleaving
from support.workflow import marker_data, visible

ORDERS = int(os.environ.get("GLOVEBOX_ORDERS", 16))
THROTTLED = error(403, "secondary rate limit", headers={"retry-after": "0"})
EARLIER = {"earlier": True, "disposition": "duplicate"}
BLOCKING = {"review": {"fail_on": "high"}}


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.hub.may_write |= {"checks", "contents"}
        pull.race = Interleaving(pull.hub)
        yield pull


def push(pr):
    """A new head with the same change."""
    pr.repo.git("commit", "-q", "--allow-empty", "-m", f"After {pr.repo.git('rev-parse', '@')}")
    pr.hub.push()
    return pr.head


def old(pr, **fields):
    return pr.finding("old", 9, quote="BUG-first", **fields)


def start_publishing(pr, name, *findings, usd=0, **fields):
    """The report has read both files, and costs `usd`."""
    files = [{"path": path, "reviewed": True, "patch_id": "any"} for path in ("a.txt", "b.txt")]
    usage = {"input_tokens": 10 * usd, "cost_usd": usd}
    report = pr.report(*findings, files=files, usage=usage, summary=f"By {name}.", **fields)
    config = pr.config("github: {resolve_threads: true}")
    return pr.race.start(name, pr.pull_event(), "publish", report, *config)


def start_reviewing(pr, name, *arguments):
    return pr.race.start(name, pr.pull_event(), "review", *arguments, env=pr.env)


def standings(pr):
    return {finding["title"]: finding["state"] for finding in pr.state["verdict"]["findings"]}


def each_order(pr, *starts):
    """Yields a seeded source of choices, each time with GitHub as it was at one of `starts`."""
    for seed in range(ORDERS):
        choices = random.Random(seed)
        pr.hub.records = copy.deepcopy(starts[seed % len(starts)])
        pr.hub.remaining = HOURLY_LIMIT
        pr.race.trace[:] = [f"seed {seed}"]
        faults = [None] * 12 + [THROTTLED, error(502), error(502, applied=True)]
        pr.hub.fault = lambda request, c=choices, f=faults: request.writes and c.choice(f)
        yield choices


def with_and_without_a_review(pr):
    empty = copy.deepcopy(pr.hub.records)
    pr.remember_all(old(pr))
    return empty, copy.deepcopy(pr.hub.records), copy.deepcopy(pr.hub.records)


def test_the_newer_heads_summary_is_the_one_that_stays(pr):
    starts = with_and_without_a_review(pr)
    older, newer = push(pr), push(pr)
    for choices in each_order(pr, *starts):
        had_review = bool(pr.summaries)
        shared, only_a = pr.finding("shared", 9, "b.txt"), pr.finding("only A", 8, "b.txt")
        only_b = pr.finding("only B", 1)  # outside the diff, so the summary alone has it

        pr.hub.push(older)
        kind = choices.choice(["findings", "findings", "clean", "review"])
        if kind == "review":
            a = start_reviewing(pr, "A", *([] if had_review else ["--model", "none"]))
        else:
            found = [shared, only_a] if kind == "findings" else []
            a = start_publishing(pr, "A", *found, *[old(pr, **EARLIER, state="fixed")] * had_review)
        for _ in range(choices.choice([0, 0, 1, 1, 2])):
            while a.waiting and not a.is_writing:
                a.advance()
            if a.waiting and choices.random() < 0.5:
                a.advance()
        if a.waiting and not a.is_writing:
            a.advance()
        pr.hub.push(newer)
        b = start_publishing(pr, "B", shared, only_b, *[old(pr, **EARLIER)] * had_review, usd=2)
        pr.race.shuffle(choices, a, b)

        story = "\n".join([*pr.race.trace, a.step.log, b.step.log])
        assert len(pr.summaries) == 1 and pr.state["verdict"]["head"] == newer, story
        assert a.step.code == 0 and b.step.outcome == (0, "complete"), story
        assert "By B." in pr.summary and "About only B." in pr.summary, story
        assert len(pr.state["patch_ids"]) == 2 and pr.state["cost"]["micro_usd"] == 2e6, story
        # A comment that A posted in time stays open until a review has looked at it.
        kept = ["old"] * had_review + ["only A"] * ("only A" in pr.titles)
        assert pr.titles == [*kept, "shared"], story
        assert standings(pr) == dict.fromkeys([*kept, "only B", "shared"], "open"), story
        assert f"#discussion_r{pr.thread('shared')['id']})" in pr.summary, story
        assert not any("Fixed" in visible(thread) for thread in pr.threads), story
        assert not pr.resolved and pr.conclusions[-1] == "neutral", story


def test_two_reviews_of_one_head_lose_and_double_nothing(pr):
    for choices in each_order(pr, *with_and_without_a_review(pr)):
        earlier = ["old"] * len(pr.summaries)
        shared = pr.finding("shared", 9, "b.txt", severity="low")
        reworded = shared | {"id": choices.choice([shared["id"], "0123456789ab"])}
        a = start_publishing(pr, "A", shared, usd=1, config=BLOCKING)
        b = start_publishing(pr, "B", reworded, pr.finding("only B", 1), usd=2, config=BLOCKING)
        pr.race.shuffle(choices, a, b)

        story = "\n".join([*pr.race.trace, a.step.log, b.step.log])
        assert len(pr.summaries) == 1 and pr.titles == [*earlier, "shared"], story
        assert standings(pr) == dict.fromkeys([*earlier, "only B", "shared"], "open"), story
        assert pr.state["cost"]["micro_usd"] == 3e6 and pr.conclusions[-1] == "failure", story


def test_a_command_beside_a_review_loses_neither(pr):
    pr.remember_all(old(pr), config=BLOCKING)
    start = copy.deepcopy(pr.hub.records)
    push(pr)
    for choices in each_order(pr, start):
        review = start_reviewing(pr, "A", *pr.config("review: {fail_on: high}"))
        for _ in range(choices.randrange(18)):
            if review.waiting:
                review.advance()
        order = pr.hub.say("/glovebox dismiss", under=pr.thread("old"))
        command = pr.race.start("B", pr.comment_event(order), "review")
        pr.race.shuffle(choices, review, command)

        story = "\n".join([*pr.race.trace, review.step.log, command.step.log])
        assert pr.summary.startswith("### ✅") and pr.state["verdict"]["head"] == pr.head, story
        assert "Dismissed" in visible(pr.thread("old")) and pr.conclusions[-1] == "success", story


def overtake(pr):
    push(pr)
    assert pr.publish(pr.finding("newer", 1)).code == 0
    return pr.summary


def test_a_retry_does_not_replace_a_newer_heads_summary(pr):
    shown = []
    pr.publish()
    pr.hub.fault = once("issues/update-comment", lambda: shown.append(overtake(pr)) or THROTTLED)
    assert pr.publish().outcome == (0, "skipped")
    assert [pr.summary] == shown
    assert [request.status for request in pr.hub.writes if "update" in request.name] == [403, 200]


@pytest.mark.parametrize("name", ["pulls/create-review", "pulls/update-review-comment"])
def test_a_retry_leaves_the_inline_comments_to_the_newer_head(pr, name):
    pr.publish(old(pr))
    pr.hub.fault = once(name, lambda: overtake(pr) and THROTTLED)
    finding = pr.finding("A", 9, "b.txt") if "create" in name else old(pr, **EARLIER, state="fixed")
    pr.hub.requests.clear()
    assert pr.publish(finding).outcome == (0, "skipped")
    assert [request.name for request in pr.hub.requests].count(name) == 1
    assert pr.titles == ["old"] and standings(pr) == {"old": "open", "newer": "open"}


@pytest.mark.parametrize("settings", ["{}", "review: {skip: {labels: later}}"])
def test_a_slow_fetch_neither_reviews_nor_writes_after_a_newer_head(pr, settings):
    def overtake_first(*request):
        pr.hub.serve_git = serve
        shown.append(overtake(pr))
        return serve(*request)

    shown = []
    pr.hub.pulls[7]["labels"] = [{"name": "later"}]
    serve, pr.hub.serve_git = pr.hub.serve_git, overtake_first
    pr.env["GLOVEBOX_CACHE"] = pr.folder / "cache without an image"
    step = pr.review(*pr.config(settings))
    assert step.outputs["status"] == "skipped" and [pr.summary] == shown, step
    assert not pr.model.requests


def test_a_force_push_back_to_an_older_commit_takes_the_summary(pr):
    first = pr.head
    pr.publish()
    push(pr)
    late = start_publishing(pr, "B", pr.finding("B", 1))
    late.advance_to("PATCH")
    pr.hub.push(first)
    pr.publish(pr.finding("again", 1))
    assert late.finish().outcome == (0, "skipped")
    assert pr.state["verdict"]["head"] == first and standings(pr) == {"again": "open"}


def test_an_old_job_that_is_run_again_writes_nothing(pr):
    event, report = pr.pull_event(), pr.report()
    overtake(pr)
    assert pr.run(event).outcome == (0, "skipped")
    assert event.start("publish", report, env=pr.hub.env).finish().outcome == (0, "skipped")
    assert not pr.hub.writes


def test_a_run_for_the_former_base_leaves_the_new_bases_summary(pr):
    pr.publish()
    late = start_publishing(pr, "A")
    late.advance_to("PATCH")
    pr.repo.git("branch", "release", "main")
    pr.hub.pulls[7]["base"]["ref"] = "release"
    pr.publish(pr.finding("newer", 1))
    assert late.finish().outcome == (3, "failed")
    assert pr.state["base_ref"] == "refs/heads/release" and "1 finding" in pr.summary


def test_a_write_that_is_cancelled_as_it_arrives_is_repaired(pr):
    def cancel():
        late.step.process.send_signal(signal.SIGINT)
        return hang_up(applied=True)

    pr.remember_all()
    late = start_reviewing(pr, "A")
    late.advance_to("PATCH")
    overtake(pr)
    pr.hub.fault = once("issues/update-comment", cancel)
    assert late.finish().outcome == (3, "failed")
    assert pr.state["verdict"]["head"] == pr.head and "About newer." in pr.summary


def test_a_late_check_run_is_followed_by_one_that_agrees_with_the_summary(pr):
    late = start_publishing(pr, "A")
    late.advance_to("/check-runs")
    pr.publish(pr.finding("found", 1), config=BLOCKING)
    late.advance()
    pr.hub.fault = once("checks/create", error(502))
    late.finish()
    assert pr.conclusions == ["failure", "success", "failure"]


def test_without_the_edit_history_an_older_heads_tick_is_withdrawn(pr):
    pr.publish()
    late = start_publishing(pr, "A")
    late.advance_to("PATCH")
    overtake(pr)
    pr.hub.fault = always("graphql/query", graphql_error("FORBIDDEN"))
    assert late.finish().outcome == (0, "skipped") and "the head moved" in pr.summary


def test_a_second_summary_that_a_lagging_list_caused_is_kept_if_it_is_the_heads(pr):
    late = start_reviewing(pr, "A", "--model", "none")
    late.advance_to("POST /api/v3/repos/octo/project/issues")
    pr.hub.listed_through = pr.hub.records.next_id
    late.advance()
    push(pr)
    pr.publish(pr.finding("newer", 1))
    assert len(pr.summaries) == 2
    pr.hub.listed_through = None
    late.finish()
    assert pr.state["verdict"]["head"] == pr.head and "About newer." in pr.summary


def test_another_fault_on_the_same_lines_is_not_taken_for_a_double(pr):
    other = old(pr) | {"title": "Leaks memory", "body": "The buffer is never freed."}
    late = start_publishing(pr, "A", other)
    late.advance_to("/reviews")
    pr.publish(old(pr))
    late.finish()
    assert pr.titles == ["old"] and "never freed" in pr.summary and "2 findings" in pr.summary


def test_a_double_with_a_reply_stays(pr):
    pr.publish(old(pr))
    for replies in 0, 1:
        twin = pr.hub.add(pr.hub.records.inline, pr.hub.login, 7, path="a.txt", body="")
        twin["body"] = pr.threads[0]["body"]
        if replies:
            pr.hub.say("I think not.", under=twin)
        pr.publish()
        assert len(pr.threads) == 1 + replies


def test_an_item_on_two_pages_is_not_its_own_duplicate(pr):
    pr.publish(old(pr))
    ids = [comment["id"] for comment in pr.summaries + pr.threads]
    listed = pr.hub.listed
    pr.hub.page_size_max = 1
    pr.hub.listed = lambda *which: [item for item in listed(*which) for _ in range(2)]
    assert pr.publish().code == 0
    assert [comment["id"] for comment in pr.summaries + pr.threads] == ids
    assert marker_data(pr.summaries[0])["verdict"]["findings"]


def test_a_summary_that_is_deleted_meanwhile_is_posted_anew(pr):
    pr.publish(pr.finding("outside", 1))
    late = start_publishing(pr, "A")
    late.advance_to("PATCH")
    pr.hub.records.comments.clear()
    assert late.finish().code == 0 and "About outside." in pr.summary
