"""What runs is the target's tip and the merge, while comments keep the diff's places."""

import json

import pytest

from servers.models import call, script
from support.boxes import write_settings
from support.hosted import hosted_pull, lines
from support.program import glovebox
from support.reviews import (
    PAGES_BASE,
    PAGES_FIX,
    PAGES_HEAD,
    PAGES_SCRIPT,
    arguments_for,
    by_title,
    finding,
    outputs,
    review,
)

CHECK = {"checks": [{"name": "Tests", "run": 'for t in tests/*; do sh -e "$t" || exit; done'}]}


def checked(repo):
    return glovebox(*arguments_for(repo, CHECK), "--model", "none").json


@pytest.mark.parametrize(
    "edits, state, result",
    [({}, "tested", "broken"), ({"lib": "total() { true; }\n"}, "conflict", "passed")],
)
def test_a_call_of_a_function_that_main_has_renamed(repo, edits, state, result):
    def project(name):
        return {"lib": f"{name}() {{ :; }}\n", "tests/old": f". ./lib; {name}\n"}

    repo.change(project("total"), {"tests/new": ". ./lib; total\n"} | edits)
    repo.on_main(project("amount"))
    report = checked(repo)
    assert (report["merge"]["state"], report["checks"][0]["result"]) == (state, result)


def test_the_old_tests_are_the_targets_under_their_new_name(repo):
    """The merge base's test would fail on the merge, as it calls a program that is gone."""

    def test(program, last):
        return f"./{program}\n" + "true\n" * 8 + f"{last}\n"

    repo.change(
        {"old": "#!/bin/sh\n", "tests/a.sh": test("old", "test 1 = 1")},
        {"tests/a.sh": test("old", "test 2 = 2")},
    )
    moved = {"tests/a.sh": None, "tests/b.sh": test("new", "test 1 = 1")}
    repo.on_main({"old": None, "new": "#!/bin/sh\n"} | moved)
    report = checked(repo)
    assert [entry["exit"] for entry in report["ledger"] if entry["tool"] == "old_tests"] == [0]
    assert report["checks"][0]["result"] == "passed"


def test_a_finding_and_its_fix_in_a_file_that_main_has_edited_and_renamed(repo, tmp_path):
    def pages(text, top=""):
        return text.replace("# pages", top + "# filler\n" * 8 + "# pages")

    repo.change({"old": pages(PAGES_BASE)}, {"old": pages(PAGES_HEAD)})
    target = repo.on_main({"old": None, "pages": pages(PAGES_BASE, "# one\n# two\n")})
    proof = {"reproducer": PAGES_SCRIPT, "expect": "got 3", "suggestion": PAGES_FIX}
    turns = [
        call("read_file", path="pages"),
        call("run", command="git rev-parse base head^1 head^2"),
        finding("Elsewhere", quote="# two"),
        finding("Twice", line=13, **proof),
    ]
    result = review(repo, script(turns))
    report = result.json
    assert "old is called pages" in result.requests[0].prompt
    assert "may not be the diff's" in outputs(report, "read_file")[0]
    assert f"{target}\n{target}\n{report['head']}" in outputs(report, "run")[0]
    assert "come from the target branch" in outputs(report, "report_finding")[0]
    found = by_title(report)["Twice"]
    assert (found["path"], found["line"], found["commit"]) == ("old", 11, report["head"])
    assert (found["evidence"], found["fix_verified"]) == ("regression", True)

    repo.on_main({"pages": None})
    (tmp_path / "report.json").write_text(json.dumps(report))
    config = write_settings(tmp_path, sandbox={"accel": "tcg"})
    arguments = ["--repo", repo.path, "--config", config]
    replayed = glovebox("replay", tmp_path / "report.json", *arguments)
    assert "As reported: regression, and the fix passes" in replayed.stdout, replayed


def test_comments_replay_their_merge_and_a_fix_on_main_asks_no_model(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        env = dict(pr.env)
        target = repo.on_main({"trigger": "", "a.txt": f"top\n{lines()}"})
        proof = {"reproducer": "! { test -e trigger && grep BUG a.txt; }", "expect": "BUG"}
        place = {"quote": "BUG-first", "commit": pr.head, "merged_into": target}
        pr.remember_all(pr.finding("first", 9, evidence="regression", **proof, **place))
        pr.env = env
        repo.on_main({"trigger": None})
        config = ["--config", write_settings(tmp_path)]
        replayed = glovebox("replay", "--pr", f"{pr.hub.name}#7", *config, env=pr.hub.env)
        assert "As reported: regression" in replayed.stdout, replayed

        report = pr.review(*config).report
        assert [run["exit"] for run in report["findings"][0]["runs"]][-1:] == [0]
        assert pr.model.requests == []
