"""Batches, shards, the jury and the preview."""

import json
import re
import threading
from collections import Counter

import pytest

from servers.models import call, script, status
from support.program import ROOT, glovebox
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    PAGES_SCRIPT,
    arguments_for,
    claims_in,
    coverage,
    finding,
    finish,
    review,
    shown_files,
)
from support.stored import assert_holds

SMALL = ("--model", "anthropic/small")
CONFIG = {"models": {"anthropic/small": {"context": 24000}}, "review": {"max_comments": 4}}


def marked(name, count):
    return "".join(f"statement({name}_{line});\n" for line in range(count))


@pytest.fixture
def large(repo):
    files = {f"src/m{index:02}.c": marked(f"m{index}", 60) for index in range(30)}
    files |= {"src/big.c": marked("big", 2500), "README.md": marked("readme", 5)}
    files |= {"src/auth.c": marked("auth", 200), "tests/test_m07.c": marked("test", 5)}
    return repo.change({}, files)


def first_line_of_each_batch(request):
    if request.is_second_opinion:
        return call("verdict", keep=True, reason="It holds.")
    path = shown_files(request)[0]
    quote = re.search(r"^\+(statement.*)", request.prompt, re.MULTILINE)[1]
    return [finding(f"Fault in {quote}", path=path, quote=quote), finish(f"Read {quote}")]


def test_every_line_reaches_one_batch_that_fits(large):
    config = CONFIG | {"review": {"concurrency": 1}}
    result = review(large, script(), *SMALL, config=config)
    assert result.json["status"] == "complete" and set(coverage(result.json).values()) == {True}
    seen = Counter(line for r in result.requests for line in re.findall(r"\+statement.*", r.prompt))
    assert len(seen) == 30 * 60 + 2500 + 210 and set(seen.values()) == {1}
    assert max(request.size for request in result.requests) < 24000 * 2

    batches = [shown_files(request) for request in result.requests]
    assert batches[0][0] == "src/auth.c" and batches.count(["src/big.c"]) > 1
    assert any({"src/m07.c", "tests/test_m07.c"} <= set(batch) for batch in batches)
    for request in result.requests:
        for number, name in re.findall(r"\+(\d+),\d+ @@\n\+statement\(big_(\d+)", request.prompt):
            assert int(number) == int(name) + 1

    preview = glovebox(*arguments_for(large, config), *SMALL, "--preview")
    assert (preview.code, preview.json["status"], preview.json["sandbox"]["vmm"]) == (
        0,
        "skipped",
        None,
    )
    assert [batch["files"] for batch in preview.json["plan"]["batches"]] == batches
    assert preview.json["plan"]["estimates"][0]["cost_usd"] is None
    text = glovebox(
        *arguments_for(large, None, "text"), "--model", "anthropic/claude-opus-5-6", "--preview"
    )
    assert "Batch 1:" in text.stdout and re.search(r"about \$\d", text.stdout)


def test_a_conversation_is_told_of_the_whole_change_and_the_findings_so_far(large):
    config = CONFIG | {"review": {"concurrency": 1, "second_opinion": False}}
    first, *_, last = review(large, first_line_of_each_batch, *SMALL, config=config).requests
    assert "\n* src/auth.c (new) +200 -0\n  src/big.c (new) +2500 -0\n" in first.prompt
    assert "- src/auth.c:1: Fault in statement(auth_0);" in last.prompt
    assert "Fault in" not in first.prompt


def test_a_fixture_without_room_is_a_caveat_unless_it_is_included(repo):
    repo.change({}, {"a.c": marked("a", 5), "tests/big.json": marked("big", 1500)})
    result = review(repo, script(), *SMALL, config=CONFIG)
    assert coverage(result.json) == {"a.c": True, "tests/big.json": "fixture"}
    assert (result.json["status"], result.json["verdict"]) == ("complete", "inconclusive")
    assert len(result.requests) == 1 and "tests/big.json" in " ".join(result.json["caveats"])
    included = review(repo, script(), *SMALL, config=CONFIG | {"paths": {"include": "tests/**"}})
    assert set(coverage(included.json).values()) == {True}


def test_a_file_with_one_unfinished_part_is_not_reviewed(large):
    def responder(request):
        return status(400) if "big_2499" in request.prompt else finish()

    result = review(large, responder, *SMALL, config=CONFIG)
    assert (result.code, result.json["status"]) == (3, "partial")
    assert {path: why for path, why in coverage(result.json).items() if why is not True} == {
        "src/big.c": "error",
        "README.md": "error",  # It has the room that the last part left.
    }


def test_batches_run_at_once_in_vms_of_their_own(repo):
    repo.change({}, {"a.c": marked("a", 500), "b.c": marked("b", 500)})
    meeting = threading.Barrier(2, timeout=120)

    def look(request):
        meeting.wait()
        return call("run", command="ls /tmp/*.c")

    responder = script(
        lambda r: call("write_file", path=f"/tmp/{shown_files(r)[0]}", content=""), look
    )
    report = review(repo, responder, *SMALL, config=CONFIG | {"review": {"concurrency": 2}}).json
    seen = sorted(entry["output"] for entry in report["ledger"] if entry["tool"] == "run")
    assert seen == ["exit code 0\n/tmp/a.c\n", "exit code 0\n/tmp/b.c\n"]


def test_shards_merge_into_the_unsharded_result(large, tmp_path):
    def merge(*paths):
        return glovebox("publish", "--dry-run", "--format", "json", *paths)

    def conversations(report):
        return sorted((c["ending"], c["turns"], c["calls"]) for c in report["conversations"])

    # Each shard would have a second opinion of its own.
    config = CONFIG | {"review": CONFIG["review"] | {"second_opinion": False}}
    whole = review(large, first_line_of_each_batch, *SMALL, config=config).json
    paths = [tmp_path / f"{index}.json" for index in (1, 2, 3)]
    for index, path in enumerate(paths, 1):
        extra = ("--shard", f"{index}/3", "--report", path)
        shard = review(large, first_line_of_each_batch, *SMALL, *extra, config=config)
        assert shard.code == 0 and {True, "other_shard"} == set(coverage(shard.json).values())
    merged = merge(*reversed(paths)).json
    assert Counter(item["disposition"] for item in whole["findings"])["inline"] == 4
    for key in set(whole) - {"ledger", "conversations", "usage", "run", "shards"}:
        assert merged[key] == whole[key], key
    assert {row["shard"] for row in merged["shards"]} == {"1/3", "2/3", "3/3"}
    assert conversations(merged) == conversations(whole) != []
    assert merged["usage"]["models"][0]["requests"] == whole["usage"]["models"][0]["requests"]

    missing = merge(paths[0], paths[2])
    assert (missing.code, missing.json["status"]) == (3, "partial") and "2/3" in missing.json[
        "reason"
    ]
    assert "missing_shard" in coverage(missing.json).values()
    twice = merge(*paths, paths[0])
    assert twice.code == 2 and "twice" in twice.stderr
    paths[1].write_text(json.dumps(json.loads(paths[1].read_text()) | {"head": "0" * 40}))
    stale = merge(*paths)
    assert stale.code == 2 and "0" * 40 in stale.stderr


def test_a_jury(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    claims = {
        "a": [
            finding("Zero size divides by zero", body="A zero size aborts with a division error."),
            finding("Rounding counts an extra page", body="A full last page gives an extra page."),
        ],
        "b": [
            finding("An extra page when rounding", severity="low", reproducer=PAGES_SCRIPT),
            finding("Only b sees this", quote="# pages ITEMS SIZE"),
        ],
        "broken": status(400),
    }
    judges = {}

    def responder(request):
        if request.is_second_opinion and request.model != "broken":
            ids = claims_in(request)
            judges.update(dict.fromkeys(ids, request.model))
            known = re.search(r"- (\w+) .*: An extra page when", request.prompt)
            repeats = {"Rounding counts an extra page": known and known[1]}
            return [
                call("verdict", id=id, keep=True, reason="It holds.", same_as=repeats.get(title))
                for title, id in ids.items()
            ]
        return claims[request.model] if request.turn == 0 else finish()

    result = review(repo, responder, *[f"--model=anthropic/{name}" for name in claims])
    report = result.json
    assert (result.code, report["status"]) == (
        0,
        "complete",
    ) and "anthropic/broken failed" in report["notes"][0]
    best, *alone, echo = report["findings"]
    assert (best["evidence"], best["severity"]) == ("regression", "high")
    assert best["models"] == ["anthropic/b", "anthropic/a"]
    assert (echo["title"], echo["duplicate_of"]) == ("Rounding counts an extra page", best["id"])
    assert [item["disposition"] for item in alone] == ["inline", "inline"]
    assert judges == {
        best["title"]: "a",
        "Only b sees this": "a",
        "Zero size divides by zero": "b",
        echo["title"]: "b",
    }


def test_a_stored_report_opens_whole(tmp_path):
    stored = json.loads((ROOT / "tests/fuzz/corpus/report/schema-1.json").read_text())
    stored["shard"] = None
    path = tmp_path / "report.json"
    for encoding in ("utf-8", "utf-8-sig"):
        path.write_text(json.dumps(stored | {"from_a_later_version": 1}), encoding)
        opened = glovebox("publish", "--dry-run", "--format", "json", path).json
        assert_holds(opened, stored)
    path.write_text(json.dumps(stored | {"schema": 2}))
    assert "upgrade Glovebox" in glovebox("publish", "--dry-run", path).stderr
