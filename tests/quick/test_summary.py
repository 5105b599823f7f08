"""The summary: its order, the description, the total cost, what was tried, and how to replay."""

import re
from pathlib import Path

import pytest

from servers.github import GitHub, always, error
from support.hosted import hosted_pull
from support.pages import full_report, proved_finding
from support.stored import each_release, restore_comments, restore_repository
from support.workflow import Workflow

FOLD = "<details><summary>Details and cost"


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        yield pull


def costing(usd, started="2026-01-01T00:00:00Z"):
    return {"usage": {"input_tokens": 10, "cost_usd": usd}, "run": {"started": started}}


def busy(*left_out):
    """The fields of a report that has something for every part of the summary."""
    report = full_report() | {"dependencies": [{"ecosystem": "npm", "name": "ms", "to": "2"}]}
    report["files"] = [{"path": "a.txt", "reviewed": True}]
    dropped = ("repository", "base", "head", "findings", "status", "reason", *left_out)
    return {name: value for name, value in report.items() if name not in dropped}


def test_the_order_is_the_maintainers_and_lasts_through_a_refresh(pr):
    pr.publish(pr.finding("A", 9), **busy())
    before = pr.summary
    order = ["the merge", "High: A", "test_full_page", "rewrites how", "ms", "Caveat"]
    order += ["What was tested", "/glovebox help", FOLD, "What was tried", "Network", "USD"]
    assert sorted(order, key=before.index) == order
    assert before.count("<details") == before.count("/glovebox") == 1
    pr.command("/glovebox pause")
    assert "are paused" in pr.summary
    assert re.sub("Commit .*| · reported earlier", "", pr.summary) == re.sub(
        "Commit .*", "", before
    )


def test_a_clean_summary_has_five_lines_before_its_one_fold(pr):
    fields = busy("caveats", "checks", "ledger") | {"summary": "One.\n\n- Two.\n- Three."}
    fields["notes"] = [f"Note {number}." for number in range(5)]
    fields["checks"] = [{"name": name, "head_exit": 0} for name in ("Lint", "Unit")]
    for findings in [], [pr.finding("A", 9)]:
        pr.publish(*findings, **fields)
        if findings:
            pr.command("/glovebox dismiss", under=pr.thread("A"))
        shown, folded = pr.summary.split(FOLD)
        assert shown.startswith("### ✅") and len(re.findall(".+", shown)) == 5
        assert "USD" not in shown and "<details" not in shown + folded and "Note 4." in folded


def test_minor_findings_are_folded_but_counted(pr):
    minor = pr.finding("Slight", 1, severity="low", folded=True)
    pr.publish(pr.finding("A", 9), minor)
    for _ in range(2):
        shown, folded = pr.summary.split("<details><summary>Minor findings: 1</summary>")
        assert "2 findings (1 minor)" in shown and "Slight" not in shown
        assert "About Slight." in folded
        pr.command("/glovebox pause")


def test_the_description_of_the_whole_change_outlasts_pushes(pr):
    def publish(summary, *read, **fields):
        files = [
            {"path": path} | ({"reviewed": True} if path in read else {"reason": "unchanged"})
            for path in ("a.txt", "b.txt")
        ]
        return pr.publish(summary=summary, files=files, **fields)

    publish("Adds paging.", "a.txt", "b.txt")
    assert "**The change:** Adds paging.\n" in pr.summary
    whole = f"**The change** as of `{pr.head[:7]}`: Adds paging."
    for number in range(2):
        pr.push({"b.txt": f"{number}\n"})
        step = publish(f"Mends typo {number}.", "b.txt")
        assert f"{whole} **Latest push:** Mends typo {number}.\n" in pr.summary
    assert "Adds paging." in Path(step.outputs["html"]).read_text()
    pr.publish(status="failed")
    assert f"{whole}\n" in pr.summary
    publish("Adds sorting.", "a.txt", "b.txt")
    assert "Adds sorting." in pr.summary and "Adds paging." not in pr.summary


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
        details = pr.summaries[0]["body"].partition("<!-- glovebox:details -->")[2].strip()
        pr.comment_event(hub.say("/glovebox pause")).start("review", env=hub.env).finish()
        assert "are paused" in pr.summary and details and details in pr.summary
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
        "- Check on this PR (exit 2): `make test`\n"
        "- Check on base (exit 2): `make test`\n"
        "- Ran on this PR (did not finish): `` ./app `x` @team ``\n"
        "- Ran on both: `./app 1`\n\n"
    ) in pr.summary

    pr.publish(**costing(1))
    assert "**What was tried:** no commands." in pr.summary

    pr.publish(ledger=[entry("run", f"{n} " * 999) for n in range(500)], summary="Word. " * 500)
    assert "500 commands" in pr.summary and "more, listed in the JSON report" in pr.summary
    assert pr.summary.partition(FOLD)[2].count("Word.") == 500


def test_retries_fixes_and_replays_are_told_apart(pr):
    ledger = [
        entry(tool, "make test", exit, "runner", side="head")
        for tool, exit in [("check", 2), ("check", 2), ("fix_check", 0)]
    ]
    proved = proved_finding() | {"path": "a.txt", "start_line": 9, "line": 9}
    pr.publish(proved, ledger=ledger)
    assert "**What was tried:** 8 commands (6 on this PR, 2 on base)." in pr.summary
    assert re.findall(r"(?m)^- ((?:Check|Replay) .*?):", pr.summary) == [
        "Check on this PR (exit 2)",
        "Check on this PR, again (exit 2)",
        "Check on this PR, with a suggested fix (exit 0)",
        "Replay on this PR (exit 1)",
        "Replay on this PR, again (exit 1)",
        "Replay on base (exit 0)",
        "Replay on base, again (exit 0)",
        "Replay on this PR, with a suggested fix (exit 0)",
    ]
    assert "· regression\n" in pr.summary, "a fix that cannot be committed is not called verified"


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
