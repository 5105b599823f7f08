"""Replays on base and head, setup, checks and `glovebox replay`."""

import json

from servers.models import call, script
from support.boxes import DUMMY_KVM, emulation
from support.program import glovebox
from support.reviews import (
    PAGES_BASE,
    PAGES_FIX,
    PAGES_HEAD,
    PAGES_SCRIPT,
    arguments_for,
    by_title,
    claims_in,
    coverage,
    finding,
    outputs,
    review,
)


def exits(item):
    return [(run["side"], run["exit"]) for run in item["runs"]]


def steps(report, tool):
    return [entry["arguments"]["side"] for entry in report["ledger"] if entry["tool"] == tool]


def test_every_label(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD, "new": "#!/bin/sh\nkill -SEGV $$\n"})
    alone = '[ "$(git rev-list --all HEAD | wc -l) $PWD" = "1 /work/repo" ] || exit 125\n'
    turn = [
        call("write_file", path="left-behind", content="exit 1"),
        finding("regression", reproducer="exit 0"),
        finding(
            "regression", reproducer=alone + PAGES_SCRIPT, expect="got 3", suggestion=PAGES_FIX
        ),
        finding("bad fix", reproducer=PAGES_SCRIPT, suggestion="echo 4"),
        finding("demonstrated", path="new", quote="kill -SEGV $$", reproducer="./new"),
        finding("preexisting", reproducer="./pages 1 0"),
        finding("refuted", reproducer="./pages 20 10"),
        finding("no script", suggestion=PAGES_FIX),
        finding("another failure", reproducer="echo ImportError; exit 1", expect="got 3"),
        finding("hangs", reproducer="sleep 600", timeout_seconds=1),
        finding("leftovers", reproducer="[ -e left-behind ] && exit 1; ./left-behind"),
    ]
    result = review(repo, script(turn))
    found = by_title(result.json)
    assert {
        title: (item["evidence"], item["disposition"], item["fix_verified"], item["committable"])
        for title, item in found.items()
    } == {
        "regression": ("regression", "inline", True, True),
        "bad fix": ("regression", "inline", False, False),
        "demonstrated": ("demonstrated", "inline", False, False),
        "preexisting": ("preexisting", "summary", False, False),
        "refuted": ("refuted", "dropped", False, False),
        "no script": ("unverified", "inline", False, True),
        "another failure": ("unverified", "inline", False, False),
        "hangs": ("unverified", "inline", False, False),
        "leftovers": ("unverified", "inline", False, False),
    }
    assert exits(found["regression"]) == [*[("head", 1)] * 2, *[("base", 0)] * 2, ("head", 0)]
    assert exits(found["demonstrated"]) == [*[("head", 139)] * 2, *[("base", 127)] * 2]
    assert (exits(found["hangs"]), exits(found["leftovers"])) == ([("head", None)], [("head", 127)])
    told = result.requests[1].results
    assert "refuted" in told[1] and "regression" in told[2] and "got 3 pages" in told[2]
    assert "will not be offered" in told[3]
    opinion = result.requests[-1]
    assert len(claims_in(opinion)) == 8 and "passes on the base and shows" in opinion.prompt


def test_a_flaky_script_proves_nothing(repo):
    """A script that flips a coin is reported until two of its runs on one side disagree."""
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    coin = "exit $(( $(od -An -N1 -tu1 /dev/urandom) % 2 ))"

    def responder(request):
        if request.is_second_opinion:
            return call("verdict", keep=True, reason="It holds.")
        settled = request.results and "unverified" in request.results[0]
        return call("finish", summary="Done.") if settled else finding(reproducer=coin)

    (item,) = review(repo, responder).json["findings"]
    assert item["evidence"] == "unverified"
    assert {run["exit"] for run in item["runs"][-2:]} == {0, 1}


def test_setup_runs_once_a_side_and_its_service_lives_in_each_clone(repo, tmp_path):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    config = {
        "env": {"SIZE": "10"},
        "setup": "mkfifo /tmp/db\n(while :; do echo row >/tmp/db; done) >/dev/null 2>&1 &",
        "build": "cp pages /tmp/built",
    }
    reproducer = 'read -r row </tmp/db; [ "$row $(/tmp/built 20 $SIZE)" = "row 2" ]'
    turn = [
        finding(reproducer=reproducer, suggestion=PAGES_FIX),
        finding("Another", reproducer=reproducer),
        call("run", command="rm /tmp/db /tmp/built"),
        call("reset"),
        call("run", command="head -1 /tmp/db; git log --format=%s"),
    ]
    saved = tmp_path / "report.json"
    report = review(repo, script(turn), "--report", saved, config=config).json
    assert [item["evidence"] for item in report["findings"]] == ["regression"] * 2
    proved = by_title(report)["A full last page counts twice"]
    assert proved["fix_verified"] and report["status"] == "complete"
    assert sorted(steps(report, "setup")) == ["base", "head"]
    assert sorted(steps(report, "build")) == ["base", "head", "head"]
    assert outputs(report, "run")[1] == "exit code 0\nrow\nChange\nStart\n"

    replayed = glovebox(
        "replay", saved, proved["id"][:6], "--repo", repo.path, "--config", emulation(tmp_path)
    )
    assert replayed.code == 0 and "As reported: regression, and the fix passes" in replayed.stdout

    # A report is untrusted: its claims are tried, and its settings widen nothing.
    proved["reproducer"] = "[ $(nproc) = 2 ]"
    report["config"] |= {
        "network": {"tunnel": ["a.example"]},
        "sandbox": {"cpus": 1, "image": "/etc"},
    }
    saved.write_text(json.dumps(report))
    forged = glovebox("replay", saved, proved["id"], "--config", emulation(tmp_path), cwd=repo.path)
    assert forged.code == 1 and "NOT as reported" in forged.stdout and "refuted" in forged.stdout
    unknown = glovebox("replay", saved, "zzz", cwd=repo.path)
    assert unknown.code == 2 and proved["id"] in unknown.stderr


def test_a_base_that_does_not_build(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD, "fixed": ""})
    report = review(
        repo, script(finding(reproducer=PAGES_SCRIPT)), config={"build": "cat fixed"}
    ).json
    (item,) = report["findings"]
    assert (report["status"], item["evidence"]) == ("complete", "uncompared")
    assert "build failed" in item["runs"][-1]["output"] and "does not build" in report["notes"][0]


def test_a_failed_setup_is_reported_and_the_review_goes_on(repo):
    repo.change({"pages": PAGES_BASE, "needed": ""}, {"pages": PAGES_HEAD, "needed": None})
    turn = [call("run", command="./pages 20 10"), finding(reproducer=PAGES_SCRIPT)]
    result = review(repo, script(turn), config={"setup": "cat needed\ntrue"})
    report = result.json
    assert (result.code, report["status"]) == (3, "partial") and "setup failed" in report["reason"]
    assert coverage(report)["pages"] is True and report["findings"][0]["evidence"] == "unverified"
    assert "setup failed" in outputs(report, "run")[0] and outputs(report, "run")[0].endswith("3\n")
    (check,) = report["checks"]
    assert (check["name"], check["head_exit"], check["base_exit"]) == ("setup", 1, 0)


def test_checks_tell_what_this_change_broke(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    checks = [
        "./pages 1 1",
        {"name": "rounding", "run": PAGES_SCRIPT},
        {"name": "old", "run": "exit 5", "paths": "pages"},
        {"name": "elsewhere", "run": "exit 6", "paths": "docs/**"},
    ]
    result = glovebox(*arguments_for(repo, {"checks": checks}), "--model", "none")
    assert (result.code, result.json["status"]) == (0, "skipped")
    assert coverage(result.json) == {"pages": "no_model"}
    results = [(c["name"], c["head_exit"], c["base_exit"]) for c in result.json["checks"]]
    assert results == [("./pages 1 1", 0, 0), ("rounding", 1, 0), ("old", 5, 5)]

    news = review(repo, script(), config={"checks": checks[1:3]}).requests[-1].news
    assert "this change broke it" in news and "already broken" in news and "got 3 pages" in news


def test_a_script_that_could_not_run_proves_nothing(repo):
    library = "def old():\n    return 1\n"
    repo.change(
        {"pages": PAGES_BASE, "lib.py": library},
        {
            "pages": PAGES_HEAD,
            "new.py": "print(5)\n",
            "lib.py": library + "def new():\n    return 5\n",
        },
    )
    compare = '; [ "$got" = 4 ] || { echo "gave $got, not 4"; exit 1; }'
    scripts = {
        "new file": "got=$(python3 new.py 2>/dev/null)" + compare,
        "new function": "got=$(python3 -c 'from lib import new; print(new())')" + compare,
        "no program": "got=$(no-such-tool -e 1 2>/dev/null)" + compare,
        "no program, and a pass": 'got=$(no-such-tool); [ "$got" != 5 ]',
        "hangs on the base": '[ "$(./pages 20 10)" = 3 ] || sleep 600; got=3' + compare,
    }
    turn = [
        finding(
            title, reproducer=text, expect="not 4", timeout_seconds=3 if "hangs" in title else 0
        )
        for title, text in scripts.items()
    ]
    result = review(repo, script(turn), config={"review": {"second_opinion": False}})
    found = by_title(result.json)
    assert [found[title]["evidence"] for title in scripts] == ["demonstrated"] * 2 + [
        "unverified"
    ] * 3
    told = result.requests[1].results
    assert all("needs `no-such-tool`" in text for text in told[2:4])
    assert "did not finish on the base" in told[4]


def test_a_suggestion_that_breaks_a_check_cannot_be_committed(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    turn = [
        finding("narrow", reproducer=PAGES_SCRIPT, suggestion="echo 2"),
        finding("untried", suggestion="echo ("),
        finding("right", reproducer=PAGES_SCRIPT, suggestion=PAGES_FIX),
    ]
    check = {"name": "Unit", "run": '[ "$(./pages 1 10)" = 1 ]'}
    result = review(
        repo, script(turn), config={"checks": [check], "review": {"second_opinion": False}}
    )
    problem = "with it the check `Unit` fails"
    assert {
        title: (item["fix_verified"], item["committable"], item["fix_problem"])
        for title, item in by_title(result.json).items()
    } == {
        "narrow": (True, False, problem),
        "untried": (False, False, problem),
        "right": (True, True, None),
    }
    assert problem in result.requests[1].results[0]
    assert set(steps(result.json, "fix_check")) == {"head"}


def test_replay_says_when_it_could_not_run(repo, tmp_path):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    item = {"id": "abc", "path": "pages", "line": 3, "severity": "high", "title": "t", "body": "b"}
    report = {
        "schema": 1,
        "status": "complete",
        "base": repo.git("rev-parse", "main"),
        "head": repo.git("rev-parse", "change"),
        "config": {"setup": "echo no disk; false"},
        "findings": [item | {"evidence": "regression", "reproducer": PAGES_SCRIPT}],
    }
    (tmp_path / "report.json").write_text(json.dumps(report))
    result = glovebox(
        "replay", tmp_path / "report.json", "--repo", repo.path, "--config", emulation(tmp_path)
    )
    assert result.code == 3 and "setup failed on the head" in result.stderr
    assert result.stdout == "| no disk\n"

    # A report may be a fork's, and cannot choose emulation for itself.
    report["config"]["sandbox"] = {"accel": "tcg"}
    (tmp_path / "report.json").write_text(json.dumps(report))
    result = glovebox("replay", tmp_path / "report.json", "--repo", repo.path, prefix=DUMMY_KVM)
    assert result.code == 2 and "accel: tcg" in result.stderr and result.stdout == ""
