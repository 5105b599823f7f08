"""Which commits run when the target has moved on, and what the reader is told. Needs no VM."""

import json

import pytest

from support.hosted import hosted_pull, lines
from support.program import glovebox
from support.reviews import arguments_for

TEXT = lines("a", "b")
ENDS_OTHERWISE = lines("a", "c")
UNION = {".gitattributes": "* merge=union\n"}


def preview(repo, *extra, report_format="json"):
    return glovebox(*arguments_for(repo, report_format=report_format), "--preview", *extra)


@pytest.mark.parametrize(
    "change, main, state",
    [
        ({"f": ENDS_OTHERWISE}, None, "not_needed"),
        ({"f": ENDS_OTHERWISE}, {"g": "new\n"}, "tested"),
        ({"f": ENDS_OTHERWISE}, {"f": f"top\n{TEXT}"}, "tested"),
        ({"f": ENDS_OTHERWISE}, {"f": None, "dir/g": f"top\n{TEXT}"}, "tested"),
        ({"f": None, "g": TEXT}, {"f": ENDS_OTHERWISE}, "tested"),
        ({"f": ENDS_OTHERWISE}, {"f": ENDS_OTHERWISE, "g": ""}, "tested"),
        ({"f": ENDS_OTHERWISE}, {"f": lines("a", "d")}, "conflict"),
        ({"f": ENDS_OTHERWISE} | UNION, {"f": lines("a", "d")}, "conflict"),
        ({"f": ENDS_OTHERWISE}, {"f": None}, "conflict"),
        ({"g": "file\n"}, {"g/h": "folder\n"}, "conflict"),
        ({"g": b"\0one"}, {"g": b"\0other"}, "conflict"),
    ],
)
def test_the_state_of_the_merge_leaves_the_diff_alone(repo, change, main, state):
    repo.change({"f": TEXT}, change)
    before = preview(repo).json
    target = repo.on_main(main) if main else repo.git("rev-parse", "main")
    untouched = repo.fingerprint()
    report = preview(repo).json
    assert report["merge"] == {"target": target, "state": state}
    for key in "base", "head", "files", "caveats":
        assert report[key] == before[key]
    assert repo.fingerprint() == untouched


@pytest.mark.parametrize("text, state", [(ENDS_OTHERWISE, "tested"), ("other\n", "conflict")])
def test_uncommitted_work_is_merged_too(repo, text, state):
    repo.change({"f": TEXT}, {}).on_main({"f": f"top\n{TEXT}"})
    repo.git("checkout", "-q", "change")
    (repo.path / "f").write_text(text)
    report = glovebox("review", "--repo", repo.path, "--dirty", "--preview", "--format", "json")
    assert report.json["merge"]["state"] == state


def test_a_shallow_clone_is_merged(repo, tmp_path):
    repo.commit({"old": "history\n"})
    repo.change({"f": TEXT}, {"f": ENDS_OTHERWISE}).on_main({"f": f"top\n{TEXT}"})
    clone = tmp_path / "clone"
    repo.git("clone", "-q", "--depth=2", "--no-single-branch", f"file://{repo.path}", clone)
    arguments = ["--repo", clone, "--head", "origin/change", "--preview", "--format", "json"]
    assert glovebox("review", *arguments).json["merge"]["state"] == "tested"


def test_a_merge_that_fails_is_a_caveat(repo):
    repo.change({"f": TEXT}, {"f": ENDS_OTHERWISE}).on_main({"f": f"top\n{TEXT}"})
    lost = repo.git("rev-parse", "main:f")
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    report = preview(repo).json
    assert report["merge"]["state"] == "conflict"
    assert any("could not be merged" in text and "git fsck" in text for text in report["caveats"])


def write_report(path, merge, **fields):
    report = {"schema": 1, "status": "complete", "base": "b" * 40, "head": "c" * 40}
    path.write_text(json.dumps(report | {"merge": merge} | fields))
    return path


@pytest.mark.parametrize("report_format", ["text", "markdown", "html"])
@pytest.mark.parametrize(
    "state, words", [("tested", "merged for"), ("conflict", "tested alone"), ("not_needed", None)]
)
def test_every_format_says_what_ran(tmp_path, report_format, state, words):
    path = write_report(tmp_path / "report.json", {"target": "d" * 40, "state": state})
    shown = glovebox("publish", path, "--dry-run", "--format", report_format).stdout
    assert words in shown and "ddddddd" in shown if words else "ddddddd" not in shown


@pytest.mark.parametrize(
    "other, agree",
    [
        ({"target": "d" * 40, "state": "tested"}, True),
        (None, True),
        ({"target": "e" * 40, "state": "tested"}, False),
        ({"target": "d" * 40, "state": "conflict"}, False),
    ],
)
def test_shards_must_have_tested_one_merge(tmp_path, other, agree):
    merge = {"target": "d" * 40, "state": "tested"}
    paths = [
        write_report(tmp_path / f"{n}.json", each, shard=f"{n}/2")
        for n, each in [(1, merge), (2, other)]
    ]
    merged = glovebox("publish", *paths, "--dry-run", "--format", "json").json
    assert merged["merge"] == merge
    assert any("the same merge" in text for text in merged["caveats"]) != agree


def test_main_moving_on_costs_no_model_call(repo, tmp_path):
    """The event still names the old tip, and main has edited the finding's file above it."""
    with hosted_pull(repo, tmp_path) as pr:
        pr.remember_all(pr.finding("first", 9, quote="BUG-first", commit=pr.head))
        target = repo.on_main({"a.txt": f"top\n{lines()}"})
        report = pr.review().report
        assert report["merge"] == {"target": target, "state": "tested"}
        assert {file["reason"] for file in report["files"]} == {"unchanged"}
        assert [f["line"] for f in report["findings"]] == [9] and not pr.resolved
        assert pr.model.requests == [] and pr.state["verdict"]["merge"] == report["merge"]


def test_a_forced_push_is_not_merged_with_what_it_replaced(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        replaced = repo.on_main({"c.txt": "gone\n"})
        repo.git("branch", "kept")
        repo.git("reset", "-q", "--hard", "change")
        step = pr.branch_event("push", "main", before=replaced)
        assert pr.run(step, "--preview").report["merge"]["state"] == "not_needed"
