"""The commit status that a branch rule requires, on a pull request and in a merge queue."""

import pytest

from servers.github import always, error, graphql_error, hang_up, once
from servers.github_checks import STATUSES_MAX
from support.hosted import hosted_pull

BLOCKING = {"review": {"fail_on": "high"}}


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.hub.may_write.add("statuses")
        pull.env["GLOVEBOX_CACHE"] = tmp_path / "cache without an image"
        yield pull


def newest(pr):
    status = pr.hub.records.statuses[-1]
    return status["state"], status["description"]


def test_it_passes_only_a_review_that_does_not_block(pr):
    unread = [{"path": "a.txt", "reviewed": False, "reason": "budget"}]
    finding = pr.finding("A \N{BUG}", 9)
    for findings, fields, state, words in [
        ([], {}, "success", "No findings"),
        ([], {"caveats": ["No file was read."]}, "success", "has a caveat"),
        ([], {"status": "failed", "reason": "\N{BUG}" * 200}, "error", "The review failed"),
        ([], {"status": "skipped"}, "failure", "skipped"),
        ([], {"files": unread}, "failure", "not complete"),
        ([finding], {}, "success", "none blocks"),
        ([finding], {"config": BLOCKING}, "failure", "review.fail_on"),
    ]:
        step = pr.publish(*findings, **fields)
        assert newest(pr)[0] == state and words in newest(pr)[1], (fields, step)
    status = pr.hub.records.statuses[-1]
    assert (status["sha"], status["context"]) == (pr.head, "Glovebox")
    assert status["target_url"].endswith("/actions/runs/99") and not pr.conclusions


@pytest.mark.parametrize(
    "permissions, seen",
    [({"checks"}, "waiting"), ({"statuses"}, "passed"), ({"checks", "statuses"}, "passed")],
)
def test_it_outlasts_a_second_run_of_the_workflow_as_a_check_run_does_not(pr, permissions, seen):
    pr.hub.may_write = {"pull-requests"} | permissions
    pr.remember_all()
    assert pr.hub.required_check(pr.head) == "passed"
    assert pr.run(pr.pull_event(action="edited")).outcome == (0, "complete")
    assert pr.hub.required_check(pr.head) == seen and not pr.model.requests


def test_a_dismissal_passes_it_unless_it_is_the_authors_own(pr):
    pr.hub.permissions["author"] = "write"
    pr.hub.may_write.add("checks")
    pr.remember_all(pr.finding("A", 9, quote="BUG-first"), config=BLOCKING)
    pr.command("/glovebox dismiss", login="author", under=pr.thread("A"))
    assert pr.hub.required_check(pr.head) == "failed" and "author dismissed" in newest(pr)[1]
    pr.command("/glovebox dismiss", under=pr.thread("A"))
    assert pr.hub.required_check(pr.head) == "passed"


def test_a_personal_token_posts_it_and_the_setting_turns_it_off(pr):
    pr.hub.login = "owner"
    pr.publish(arguments=pr.config("github: {check_run: false}"))
    assert pr.hub.required_check(pr.head) == "waiting"
    pr.publish()
    assert pr.hub.required_check(pr.head) == "passed"


def test_the_job_fails_if_an_earlier_status_would_stand(pr):
    pr.hub.fault = once("repos/create-commit-status", hang_up(applied=True))
    assert pr.publish().code == 0 and pr.hub.required_check(pr.head) == "passed"

    pr.hub.fault = always("repos/create-commit-status", error(503))
    step = pr.publish()
    assert step.outcome == (3, "failed") and "post the commit status" in step.summary

    pr.hub.fault = lambda request: None
    pr.hub.records.statuses *= STATUSES_MAX
    assert "maximum number of statuses" in pr.publish().summary


def run_queue(pr, group, *arguments):
    step = pr.run(pr.queue_event(group), *arguments)
    assert not pr.model.requests
    assert all(
        request.name in ("repos/create-commit-status", "checks/create") for request in pr.hub.writes
    )
    return step


@pytest.mark.parametrize("permission", ["statuses", "checks"])
@pytest.mark.parametrize("squash", [False, True])
def test_a_queue_merges_what_passed_its_review(pr, permission, squash):
    pr.hub.may_write = {"pull-requests", permission}
    pr.hub.unreadable = {"statuses", "checks"} - {permission}
    pr.publish()
    step = run_queue(pr, pr.hub.enqueue(7, squash))
    assert step.outcome == (0, "complete") and step.outputs["verdict"] == "clean", step
    assert pr.hub.merge_from_queue() == [7]


def test_a_queues_commit_is_no_cleaner_than_its_pull_requests(pr):
    pr.publish(pr.finding("A", 9))
    step = run_queue(pr, pr.hub.enqueue(7))
    assert step.outputs["verdict"] == "inconclusive" and "#7 has findings" in step.log
    assert pr.hub.merge_from_queue() == [7]


def test_the_last_entry_does_not_carry_in_one_ahead_that_blocks(pr):
    pr.publish(pr.finding("A", 9), config=BLOCKING)
    pr.open_passing_pull(8, {"c.txt": "c\n"})
    first, second = pr.hub.enqueue(7), pr.hub.enqueue(8)
    for group in first, second:
        assert "the review of #7 blocks" in run_queue(pr, group).log
        assert pr.hub.required_check(group["head_sha"]) == "failed"
    assert pr.hub.merge_from_queue() == []


def test_an_entry_behind_does_not_count(pr):
    pr.open_passing_pull(8, {"c.txt": "c\n"})
    for group in pr.hub.enqueue(8), pr.hub.enqueue(7):
        run_queue(pr, group)
    assert pr.hub.merge_from_queue() == [8]


def test_only_our_own_newest_result_for_that_name_and_head_counts(pr):
    def outcome():
        pr.hub.queue.clear()
        group = pr.hub.enqueue(7)
        return run_queue(pr, group).log, pr.hub.required_check(group["head_sha"])

    pr.publish()
    pr.push({"c.txt": "c\n"})
    pr.publish(id="other", arguments=["--id", "other"])
    pr.hub.post_status("author", pr.head, "Glovebox", "success", "No findings")
    log, seen = outcome()
    assert seen == "failed" and "no result on the head of #7" in log

    pr.publish()
    pr.publish(status="partial")
    pr.hub.page_size_max = 1
    pr.hub.post_status("author", pr.head, "Glovebox", "success", "No findings")
    log, seen = outcome()
    assert seen == "failed" and "#7 blocks" in log


def test_a_review_that_ends_while_the_queues_checks_run_counts(pr):
    def fault(request):
        if [r.name for r in pr.hub.requests].count("repos/list-commit-statuses-for-ref") == 2:
            pr.hub.post_status(pr.hub.login, pr.head, "Glovebox", "failure")

    pr.publish()
    pr.hub.fault = fault
    assert "#7 blocks" in run_queue(pr, pr.hub.enqueue(7)).log
    assert pr.hub.merge_from_queue() == []


@pytest.mark.parametrize(
    "name, fault",
    [
        ("graphql/query", graphql_error("FORBIDDEN")),
        ("repos/list-commit-statuses-for-ref", error(503)),
        ("repos/list-commit-statuses-for-ref", error(403, "Resource not accessible")),
        ("checks/list-for-ref", error(503)),
    ],
)
def test_what_cannot_be_read_fails_the_queues_commit_at_once(pr, name, fault):
    pr.publish()
    group = pr.hub.enqueue(7)
    pr.hub.fault = always(name, fault)
    assert run_queue(pr, group).code != 0
    assert pr.hub.required_check(group["head_sha"]) == "failed"


def test_a_queue_that_lags_is_waited_for_and_a_commit_that_left_it_gets_nothing(pr):
    def catch_up(request):
        if len(pr.hub.requests) == 3:
            pr.hub.queue = entries

    pr.publish()
    group = pr.hub.enqueue(7)
    entries, pr.hub.queue = pr.hub.queue, []
    step = run_queue(pr, group)
    assert step.outcome == (3, "failed") and "no longer in the merge queue" in step.summary
    assert not pr.hub.writes

    pr.hub.fault = catch_up
    assert run_queue(pr, group, "--dry-run").code == 0 and not pr.hub.writes


def test_a_queue_of_another_branch_has_that_branchs_name(pr):
    pr.repo.git("branch", "release/1", "main")
    pr.hub.open_pull("change", base="release/1")
    pr.publish()
    group = pr.hub.enqueue(7)
    run_queue(pr, group)
    assert pr.hub.required_check(group["head_sha"], "Glovebox into release/1") == "passed"


@pytest.mark.parametrize("pull", [{}, {"fork": True}, {"author": "dependabot[bot]"}])
def test_an_outsiders_code_gets_no_login_from_an_entry_behind_it(pr, pull):
    pr.hub.open_pull("change", **pull)
    pr.publish()
    pr.open_passing_pull(8, {"c.txt": "c\n"})
    pr.hub.enqueue(7)
    pr.env["LOGIN"] = "Bearer registry-secret"
    config = pr.config(
        "network: {allow: [packages.example.com],"
        " credentials: [{url: 'https://packages.example.com/', env: LOGIN}]}"
    )
    step = run_queue(pr, pr.hub.enqueue(8), *config)
    assert step.code == 0 and ("was withheld" in step.log) == bool(pull), step
