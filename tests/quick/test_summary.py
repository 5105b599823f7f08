"""The pull request's total cost, what was tried, and the command that replays a finding."""

import pytest

from servers.github import GitHub, always, error
from support.hosted import hosted_pull
from support.stored import each_release, restore_comments, restore_repository
from support.workflow import Workflow


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        yield pull


def costing(usd, started="2026-01-01T00:00:00Z"):
    return {"usage": {"input_tokens": 10, "cost_usd": usd}, "run": {"started": started}}


def test_each_run_is_added_to_the_total_once(pr):
    pr.publish()
    assert "Total cost" not in pr.summary
    for _ in range(2):
        pr.publish(**costing(0.25))
        assert "so far: 0.25 USD in 1 run." in pr.summary
    pr.push({"c.txt": "new\n"})
    pr.publish(status="failed", **costing(1.5))
    pr.publish(**costing(1.5, "2026-01-02T00:00:00Z"))
    pr.command("/glovebox pause")
    assert "so far: 3.25 USD in 3 runs." in pr.summary
    pr.publish(**costing(None))
    assert "so far: at least 3.25 USD in 4 runs." in pr.summary


@pytest.mark.parametrize("usd", [-1, 1e300])
def test_an_absurd_cost_does_not_damage_the_state(pr, usd):
    pr.publish(**costing(usd))
    assert "starts anew" not in pr.publish().log


def test_a_report_whose_head_moved_is_still_paid_for(pr):
    pr.publish(**costing(1))
    pr.hub.fault = lambda request: (
        pr.push({"c.txt": "new\n"}) if request.name == "pulls/list-files" else None
    )
    assert pr.publish(pr.finding("A", 9), **costing(2)).outcome == (0, "skipped")
    assert "3.00 USD in 2 runs" in pr.summary


@each_release
def test_the_total_of_a_release_goes_on(repo, tmp_path, release):
    with GitHub(restore_repository(repo, release)) as hub:
        hub.open_pull("change")
        restore_comments(hub, release)
        pr = Workflow(hub, tmp_path)
        pr.publish(**costing(2))
        totals = {"0.1.0": "at least 2.00 USD in 1 run", "0.2.0": "2.05 USD in 3 runs"}
        assert f"so far: {totals[release.name]}." in pr.summary


def entry(tool, command, exit=0, conversation="batch 1", **arguments):
    arguments["command"] = command
    return {"conversation": conversation, "tool": tool, "arguments": arguments, "exit": exit}


def test_what_was_tried_is_counted_and_listed(pr):
    ledger = [
        entry("setup", "make deps", conversation="runner"),
        entry("check", "make test", 2, "runner", side="head"),
        entry("check", "make test", 2, "runner", side="base"),
        entry("check", "a tool that the model made up", None),
        entry("run", "./app `x`\n@team", None),
        entry("run", "./app 1", side="both"),
    ]
    checks = [
        {"name": "Unit", "result": "already_broken", "base_exit": 2, "tests": {"total": 40}},
        {"name": "Other", "result": "passed", "tests": {"total": 2}},
    ]
    pr.publish(ledger=ledger, checks=checks)
    assert (
        "**What was tried:** 4 commands (2 on this PR, 1 on base, 1 on both), "
        "42 tests run and 40 compared with base.\n\n"
        "<details><summary>The commands</summary>\n\n"
        "- Check on this PR (exit 2): `make test`\n"
        "- Check on base (exit 2): `make test`\n"
        "- Ran on this PR (did not finish): `` ./app `x` @team ``\n"
        "- Ran on both: `./app 1`\n\n</details>"
    ) in pr.summary

    pr.publish(**costing(1))
    assert "**What was tried:** no commands." in pr.summary

    pr.publish(ledger=[entry("run", f"{n} " * 999) for n in range(500)], summary="Word. " * 500)
    assert "500 commands" in pr.summary and "more, listed in the JSON report" in pr.summary
    assert pr.summary.count("Word.") == 500


def test_each_reproducer_comes_with_the_command_that_replays_it(pr):
    inline, outside = pr.finding("A", 9, reproducer="./t"), pr.finding("B", 1, reproducer="./t")
    odd = pr.finding("Odd", 9, "b.txt", reproducer="./t", id="--shell")
    pr.publish(inline, outside, odd, pr.finding("Unproven", 8))
    command = f"```sh\nGITHUB_SERVER_URL={pr.hub.url} glovebox replay --pr octo/project#7"
    assert f"{command} {inline['id']}\n```" in pr.thread("A")["body"]
    assert f"{command} {outside['id']}\n```" in pr.summary
    assert "replay" not in pr.thread("Odd")["body"] + pr.thread("Unproven")["body"]

    pr.hub.login = "our-app[bot]"
    pr.hub.fault = always("pulls/list-files", error(404, "Not Found"))
    pr.publish(inline, id="x", arguments=["--id", "x"], environment={"auto": True})
    assert f"{command} --id=x --author 'our-app[bot]' --auto {inline['id']}\n" in pr.summary


def test_what_another_run_posts_during_the_fetch_is_kept(pr):
    def publish_first(*request):
        pr.hub.serve_git = serve
        pr.publish(pr.finding("outside", 1, quote="line 1"), **costing(2))
        return serve(*request)

    pr.remember_all(**costing(1))
    serve, pr.hub.serve_git = pr.hub.serve_git, publish_first
    pr.review("--model", "none")
    assert "3.00 USD" in pr.summary and "About outside." in pr.summary
