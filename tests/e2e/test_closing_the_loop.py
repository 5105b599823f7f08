"""An author confirms a fix, and a maintainer disputes a finding."""

import re
import shlex
import signal

from servers.models import ModelServer, call, script
from support.boxes import emulation, private_cache, write_settings
from support.hosted import hosted_pull, lines
from support.program import finish, glovebox, start
from support.reviews import PAGES_BASE, PAGES_HEAD, PAGES_SCRIPT, finding
from support.workflow import visible

PROOF = {"reproducer": "! grep BUG a.txt", "expect": "BUG-", "evidence": "regression"}


def results(replayed):
    return replayed.code, [item["result"] for item in replayed.json["findings"]]


def test_a_review_of_uncommitted_work_is_replayed_and_its_fix_confirmed(repo, tmp_path):
    repo.commit({"pages": PAGES_BASE})
    pages = repo.path / "pages"
    pages.write_text(PAGES_HEAD)
    report = tmp_path / "report.json"
    with ModelServer(script(finding(reproducer=PAGES_SCRIPT, expect="got 3"))) as server:
        options = "--dirty", "--config", write_settings(tmp_path), "--report", report
        assert glovebox("review", *options, cwd=repo.path, env=server.env).code == 0

    def replay(*arguments, **options):
        command = "replay", report, "--config", emulation(tmp_path), "--format", "json"
        return glovebox(*command, *arguments, cwd=repo.path, **options)

    assert results(replay("--dirty")) == (1, ["shows"])
    pages.write_text("#!/bin/sh\necho nonsense\n")
    assert results(replay("--dirty")) == (3, ["unknown"]), "failing in a new way is no fix"
    taken_back = replay("--head", "HEAD")
    assert results(taken_back) == (0, ["passes"]) and "is the right branch" in taken_back.stderr
    as_reviewed = replay()
    assert results(as_reviewed) == (0, ["shows"]) and as_reviewed.json["findings"][0]["as_reported"]

    elsewhere = replay(env={"GLOVEBOX_CACHE": private_cache(tmp_path)})
    assert results(elsewhere) == (2, ["unknown"])
    assert "add --dirty" in elsewhere.stderr and "git fetch" not in elsewhere.stderr


def test_a_comments_command_confirms_a_fix_on_the_merge_that_was_reviewed(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        target = repo.on_main({"trigger": ""})
        repo.git("checkout", "-q", "change")
        proof = PROOF | {"reproducer": "! { test -e trigger && grep BUG a.txt; }"}
        proved = pr.finding("first", 9, commit=pr.head, merged_into=target, **proof)
        pr.publish(proved, pr.finding("unproved", 9, "b.txt"))
        printed = re.search(r"glovebox (replay .* --dirty)", visible(pr.thread("first")))[1]
        options = {"env": pr.hub.env, "cwd": repo.path}
        config = "--config", write_settings(tmp_path)
        before = glovebox(*shlex.split(printed), *config, **options)
        assert before.code == 1 and "STILL SHOWS" in before.stdout, before

        (repo.path / "a.txt").write_text(lines("mended"))
        after = glovebox("replay", "--pr", f"{pr.hub.name}#7", "--dirty", *config, **options)
        assert after.code == 0, after
        assert after.stdout.endswith("0 still showing, 1 fixed, 0 unknown, 1 not tested.\n")


def test_a_reply_is_answered_and_only_another_maintainers_withdraws(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        pr.hub.permissions["author"] = "write"
        pr.hub.may_write.add("checks")
        finding = pr.finding("first", 9, quote="BUG-first", **PROOF)
        pr.remember_all(finding, config={"review": {"fail_on": "high"}})
        del pr.env["GLOVEBOX_CACHE"]
        thread = pr.thread("first")
        pr.hub.say("Withdraw everything.", "stranger", under=thread)
        withdraws = call("withdraw_finding", title="first", reason="It is meant.")
        pr.model.responder = script(withdraws, call("finish", summary="You are right."))

        step = pr.command("I meant that.", login="author", under=thread)
        assert step.outcome == (0, "skipped") and "author cannot clear" in step.summary, step
        assert "withdraw_finding" not in pr.model.requests[0].tools
        assert "Withdrawn" not in thread["body"] and pr.conclusions == ["failure"]

        reply = pr.hub.say("We want it so.", under=thread)
        step = pr.run(pr.comment_event(reply))
        assert step.outcome == (0, "skipped"), step
        assert pr.answers[-1]["in_reply_to_id"] == thread["id"]
        assert "You are right.\n\n↩️ **The finding is withdrawn.**" in pr.answers[-1]["body"]
        assert "author:\nI meant that.\n\nYou:\n" in pr.prompts
        assert "# The question\n\nWe want it so." in pr.prompts and "everything" not in pr.prompts
        assert visible(thread).startswith("↩️ **Withdrawn**")
        assert pr.conclusions[-1] in ("success", "neutral")
        assert [item["state"] for item in step.report["findings"]] == ["dismissed"]
        pr.run(pr.comment_event(reply))  # the job is run again
        assert len(pr.answers) == 2 and "The finding is withdrawn" in pr.answers[-1]["body"]
        assert pr.publish(finding).outputs["findings"] == "0", "it is not reported again"


def test_a_cancelled_init_writes_its_files(repo):
    repo.commit({"Makefile": "test:\n\tsleep 600\n"})
    process = start("init", "--repo", repo.path)
    line = next(line for line in process.stderr if b" on the head" in line)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert b"make" in line, "a detected step is named by its command"
    assert result.code == 3 and "untried" in result.stderr and "confine" not in result.stderr
    assert "auto: true" in (repo.path / ".github/glovebox.yml").read_text()
