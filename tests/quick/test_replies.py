"""The comments that get no answer from a model. None needs a VM."""

import pytest

from support.hosted import hosted_pull
from support.workflow import visible


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.publish(pull.finding("first", 9))
        yield pull


def assert_ignored(pr, step, reason, *arguments):
    pr.hub.git_requests.clear()
    pr.run(step, *arguments)
    assert step.outcome == (0, "skipped") and reason in step.summary, step
    assert not (pr.model.requests or pr.hub.writes or pr.hub.git_requests)


def test_only_a_writers_new_reply_under_a_finding_is_answered(pr):
    thread = pr.thread("first")
    pr.hub.permissions["helper[bot]"] = "write"
    theirs = pr.hub.add(pr.hub.records.inline, "maintainer", 7, body="Hm.", path="a.txt")
    own = "<!-- glovebox:answer v1 default 1 - -->\n\nIt holds."
    for comment, reason in (
        (pr.hub.say("Wrong.", "stranger", under=thread), "stranger does not have"),
        (pr.hub.say("Wrong.", "helper[bot]", under=thread), "nor a person's reply"),
        (pr.hub.say(own, "maintainer", under=thread), "nor a person's reply"),
        (pr.hub.say("Wrong."), "nor a person's reply"),
        (theirs, "nor a person's reply"),
        (pr.hub.say("Wrong.", under=theirs), "not in the thread of"),
    ):
        assert_ignored(pr, pr.comment_event(comment), reason)
    reply = pr.hub.say("Wrong.", under=thread)
    assert_ignored(pr, pr.comment_event(reply, action="edited"), "not a new")
    assert_ignored(pr, pr.comment_event(reply), "no model", "--model", "none")
    assert_ignored(pr, pr.comment_event(reply), "not in the thread of", "--id", "other")

    for _ in range(5):
        pr.hub.say(own, pr.hub.login, under=thread)
    assert_ignored(pr, pr.comment_event(reply), "has had 5 answers")


@pytest.mark.parametrize(
    "text, start",
    [
        ("/glovebox reveiw now", "Unknown command `reveiw`, so nothing was done. Did you mean"),
        ("/glovebox @everyone", "Unknown command `@everyone`, so nothing was done.\n"),
        ("/glovebox help", "These are Glovebox's commands."),
        ("/glovebox", "These are Glovebox's commands."),
    ],
)
def test_an_unknown_command_is_called_unknown(pr, text, start):
    assert pr.command(text).outcome == (0, "skipped")
    (answer,) = pr.answers
    assert visible(answer).startswith(start) and "`/glovebox full`" in answer["body"]
