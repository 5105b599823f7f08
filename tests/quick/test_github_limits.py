"""GitHub's rate limit, its lagging lists and its GraphQL errors, through `glovebox publish`."""

import pytest

from servers import github_graphql
from servers.github import HOURLY_LIMIT, always, error, graphql_error, once
from support.hosted import hosted_pull


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        yield pull


def two(pr):
    return pr.finding("A", 9), pr.finding("B", 9, "b.txt")


def test_the_stand_in_refuses_what_githubs_schema_lacks():
    with pytest.raises(ValueError, match='Cannot query field "nickname" on type "User"'):
        github_graphql.parse("query { viewer { nickname } }")


@pytest.mark.parametrize("shown", [0, 1])
def test_a_review_that_the_list_lacks_is_not_posted_again(pr, shown):
    pr.hub.listed_through = pr.hub.records.next_id + shown
    step = pr.publish(*two(pr))
    assert step.outcome == (0, "complete") and pr.titles == ["A", "B"], step
    assert f"#pullrequestreview-{pr.hub.records.reviews[0]['id']})" in pr.summary

    pr.hub.listed_through = None
    pr.publish(*two(pr))
    assert pr.titles == ["A", "B"] and pr.summary.count("#discussion_r") == 2


@pytest.mark.parametrize("name", ["pulls/create-review", "issues/create-comment"])
def test_a_failed_write_is_looked_for_twice(pr, name):
    def fault(request):
        earlier = [other.name for other in pr.hub.requests[:-1]]
        if request.name == name and name not in earlier:
            pr.hub.listed_through = pr.hub.records.next_id
            return error(502, applied=True)
        if name in earlier[:-1]:
            pr.hub.listed_through = None

    pr.hub.fault = fault
    assert pr.publish(*two(pr)).code == 0
    assert pr.titles == ["A", "B"] and len(pr.hub.records.reviews) == len(pr.summaries) == 1


def test_comments_that_github_never_confirms_go_to_the_summary(pr):
    def fault(request):
        lags = request.name == "pulls/list-review-comments"
        pr.hub.listed_through = before if lags else None
        return request.name == "pulls/create-review" and error(502, applied=True)

    before = pr.hub.records.next_id
    pr.hub.fault = fault
    assert pr.publish(*two(pr)).code == 0
    assert pr.titles == ["A", "B"] and "About A." in pr.summary


@pytest.mark.parametrize("login", ["our-app[bot]", "github-actions[bot]", "maintainer"])
@pytest.mark.parametrize(
    "fault",
    [graphql_error(), graphql_error("FORBIDDEN"), error(404, "Not Found")],
    ids=["broken", "forbidden", "absent"],
)
def test_nothing_is_doubled_when_graphql_does_not_name_us(pr, login, fault):
    pr.hub.login = login
    pr.hub.fault = always("graphql/query", fault)
    for _ in range(2):
        assert pr.publish(*two(pr)).code == 0
        assert pr.titles == ["A", "B"] and len(pr.hub.records.comments) == 1


def test_another_bots_marker_is_not_ours_when_graphql_does_not_name_us(pr):
    pr.hub.login = "other-app[bot]"
    pr.publish(*two(pr))
    pr.hub.login = "our-app[bot]"
    pr.hub.fault = always("graphql/query", graphql_error("FORBIDDEN"))
    pr.publish(pr.finding("A", 9))
    assert pr.titles == ["A"] and "1 finding" in pr.summary


def test_graphqls_rate_limit_is_waited_out(pr):
    pr.hub.fault = once("graphql/query", graphql_error("RATE_LIMITED"))
    assert pr.publish().code == 0
    assert [request.name for request in pr.hub.requests].count("graphql/query") == 2


def test_a_long_list_is_paid_for_once(pr):
    first = pr.hub.add(pr.hub.records.inline, "author", 7, path="a.txt", body="A thread")
    for number in range(2999):
        pr.hub.say(f"Reply {number}", under=first)
    assert pr.publish(*two(pr)).code == 0
    assert pr.summary.count("#discussion_r") == 2, "the comments on a new page were missed"
    assert HOURLY_LIMIT - pr.hub.remaining <= 30 + 12


def test_a_summary_that_the_list_lacks_is_not_posted_again(pr):
    pr.hub.listed_through = pr.hub.records.next_id
    pr.review("--model", "none")
    assert "review skipped" in pr.summary


def test_no_review_is_paid_for_that_could_not_be_posted(pr):
    pr.remember_all()
    pr.hub.remaining = 9
    step = pr.review("--full")
    assert step.outcome == (3, "failed") and "again in 6" in step.summary, step
    assert not pr.model.requests


@pytest.mark.parametrize("name", ["issues/create-comment", "issues/delete-comment"])
@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("lasts", [False, True], ids=["once", "outage"])
def test_the_comment_that_finds_out_our_name_does_not_stay(pr, name, applied, lasts):
    pr.hub.login = "our-app[bot]"
    pr.publish(*two(pr))
    nameless = always("graphql/query", graphql_error("FORBIDDEN"))
    fault = (always if lasts else once)(name, error(502, applied=applied))
    pr.hub.fault = lambda request: nameless(request) or fault(request)
    assert pr.publish(*two(pr)).code == 0 or lasts
    if lasts:
        pr.hub.fault = nameless
        assert pr.publish(*two(pr)).code == 0
    assert pr.titles == ["A", "B"] and "2 findings" in pr.summary
