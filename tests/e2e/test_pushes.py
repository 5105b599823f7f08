"""What becomes of findings and reviewed files from one push to the next."""

import pytest

from servers.github import GitHub, once
from servers.models import ModelServer, call, script
from support.boxes import emulation
from support.hosted import HostedPull, find_planted, hosted_pull, lines
from support.program import glovebox
from support.stored import each_release, restore_comments, restore_repository

TOTAL = "def total(net, tax):\n    check(net)\n    return net/tax\n"
OTHER = "def other(net, tax):\n    log(net)\n    return net/tax\n"


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.push({"a.txt": lines(), "m.py": TOTAL + lines()})
        yield pull


def claim(title, quote="    return net/tax", **arguments):
    defaults = {"path": "m.py", "quote": quote, "severity": "medium", "body": f"{title}."}
    return call("report_finding", title=title, **(defaults | arguments))


def standings(pr, *turns, arguments=(), **options):
    pr.model.responder = script(*turns, **options)
    step = pr.review(*arguments)
    assert step.outcome == (0, "complete"), step
    return {
        (item["title"], item["line"]): "outdated"
        if item["disposition"] == "dropped"
        else item["state"]
        for item in step.report["findings"]
    }


def test_a_finding_follows_its_lines_until_they_change(pr):
    standings(pr, claim("Divides"))
    spaced = TOTAL.replace("net/tax", "net / tax")
    pr.push({"m.py": lines() + spaced})
    assert standings(pr) == {("Divides", 11): "open"}

    pr.repo.git("mv", "m.py", "n.py")
    pr.repo.git("commit", "-q", "--amend", "--no-edit")
    pr.hub.push()
    assert standings(pr) == {("Divides", 11): "open"} and "n.py:11" in pr.summary

    pr.push({"n.py": OTHER.replace("/", " / ") + lines() + spaced.replace("/ tax", "/ tax + 1")})
    assert standings(pr) == {("Divides", 14): "outdated"}
    assert pr.summary.startswith("### ✅") and "report one again" in pr.prompts


def test_a_dismissal_covers_only_what_was_dismissed(pr):
    standings(pr, claim("Divides"))
    pr.command("/glovebox dismiss", under=pr.thread("Divides"))
    pr.push({"m.py": TOTAL.replace("net", "base") + lines() + OTHER})
    renamed = "    return base/tax"
    turn = [
        claim("Divides", renamed),
        claim("Crashes", renamed, severity="critical"),
        claim("Divides"),
    ]
    assert standings(pr, turn) == {
        ("Divides", 3): "dismissed",
        ("Crashes", 3): "open",
        ("Divides", 14): "open",
    }
    assert pr.titles == ["Crashes", "Divides", "Divides"]


def test_a_script_that_passes_is_not_enough_for_fixed(pr):
    standings(pr, claim("Divides", reproducer="[ -e dies ] || [ ! -e m.py ]"))
    pr.push({"dies": "early\n"})
    assert standings(pr) == {("Divides", 3): "open"}
    assert "the lines at fault have not changed" in pr.model.requests[-1].prompt
    assert standings(pr) == {("Divides", 3): "open"} and not pr.model.requests

    pr.push({"dies": "no longer, as the caller checks\n"})
    gone = call("verdict", keep=False, reason="The caller checks.")
    assert standings(pr, verdict=gone) == {("Divides", 3): "fixed"}


def test_a_failed_setup_stays_partial_when_run_again(pr):
    pr.model.responder = script()
    for _ in range(2):
        step = pr.review(*pr.config("setup: exit 1"))
        assert step.outcome == (3, "partial") and pr.model.requests, step
    assert not pr.state["patch_ids"]


def test_a_caveat_survives_a_second_run_and_a_dismissal(pr):
    for _ in range(2):
        pr.model.responder = script([call("run", command="no-such-tool"), claim("Divides")])
        assert pr.review().report["caveats"]
    pr.command("/glovebox dismiss", under=pr.thread("Divides"))
    assert pr.summary.startswith("### ⚠️ Glovebox: inconclusive") and "no-such-tool" in pr.summary


def test_the_verdict_is_for_todays_base(pr):
    def retarget():
        pr.hub.pulls[7]["base"]["ref"] = "stack"

    pr.repo.git("branch", "stack")
    pr.push({"b.txt": lines("more")})
    standings(pr, claim("Divides"))

    pr.hub.fault = once("issues/update-comment", retarget)
    step = pr.review()
    assert step.outcome == (3, "failed") and "base branch was changed" in pr.summary, step

    pr.model.responder = script()
    step = pr.run(pr.pull_event(action="edited", changes={"base": {"ref": {"from": "main"}}}))
    assert step.outputs["verdict"] == "clean", step
    assert step.report["findings"][0]["reason"] == "its lines have left the change"


@each_release
def test_a_pull_request_that_a_release_reviewed_goes_on(repo, tmp_path, release):
    with GitHub(restore_repository(repo, release)) as hub, ModelServer(find_planted) as model:
        hub.open_pull("change")
        restore_comments(hub, release)
        pr = HostedPull(hub, model, tmp_path)
        threads = pr.titles
        pr.push({"a.txt": "moved\n" + lines("BUG-first", "BUG-dismissed"), "b.txt": lines("right")})
        step = pr.review(*pr.config("checks: []"))
        assert step.outcome == (0, "complete") and pr.titles == threads, step
        assert {f["title"]: (f["state"], f["disposition"]) for f in step.report["findings"]} == {
            "first": ("open", "duplicate"),
            "far": ("open", "duplicate"),
            "old": ("open", "duplicate"),
            "dismissed": ("dismissed", "duplicate"),
            "proven": ("fixed", "duplicate"),
            "fixed": ("fixed", "duplicate"),
            "outdated": ("open", "dropped"),
        }
        assert "`a.txt:10`" in pr.summary

    replayed = glovebox(
        "replay",
        release / "report-first.json",
        "--repo",
        repo.path,
        "--config",
        emulation(tmp_path),
    )
    assert replayed.code == 0 and replayed.stdout.count("As reported") == 4, replayed


def test_an_earlier_head_that_was_amended_away_is_fetched_while_the_server_has_it(pr):
    standings(pr, claim("Divides"))
    reviewed = pr.repo.git("rev-parse", "HEAD")
    pr.repo.git("branch", "kept")
    pr.repo.git("mv", "m.py", "n.py")
    pr.repo.git("commit", "-q", "--amend", "--no-edit")
    pr.hub.push()
    serve, sent = pr.hub.serve_git, []

    def note_packs(method, url, headers, data):
        reply = serve(method, url, headers, data)
        sent.append(f"want {reviewed}".encode() in (data or b"") and b"PACK" in reply[2])
        return reply

    pr.hub.serve_git = note_packs
    assert standings(pr) == {("Divides", 3): "open"} and any(sent)
