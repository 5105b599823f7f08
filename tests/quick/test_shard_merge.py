"""What shards say of the tests survives their merge, and the weakest evidence counts."""

import json

import pytest

from support.program import glovebox

TESTED = {"tested_by": ["Unit"], "tests": {}}


def merge(tmp_path, *shards):
    """Shard N has read the file N. One that is None ran no check."""
    for index, shard in enumerate(shards, 1):
        files = [
            {"path": f"{n}.py", "reviewed": n == index, "unread": "nothing"}
            | {"reason": None if n == index else "other_shard"}
            | ({"needs_tests": True, "tested_by": shard["tested_by"]} if shard else {})
            for n in (1, 2)
        ]
        check = {"name": "Unit", "result": "passed", "head_exit": 0}
        checks = [check | {"tests": {"total": 3} | shard["tests"]}] if shard else []
        report = {"schema": 1, "status": "complete", "shard": f"{index}/2"}
        text = json.dumps(report | {"files": files, "checks": checks})
        (tmp_path / f"{index}.json").write_text(text)
    return glovebox("publish", "--dry-run", "--format", "json", *tmp_path.glob("?.json")).json


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "other, tested_by, verdict",
    [
        (TESTED, ["Unit"], "clean"),
        (None, ["Unit"], "clean"),
        (TESTED | {"tested_by": []}, [], "inconclusive"),
    ],
)
def test_a_check_vouches_only_if_it_did_wherever_it_ran(tmp_path, order, other, tested_by, verdict):
    merged = merge(tmp_path, *[TESTED, other][::order])
    assert [(f["needs_tests"], f["tested_by"]) for f in merged["files"]] == [(True, tested_by)] * 2
    assert merged["verdict"] == verdict


def test_every_shards_missing_and_changed_tests_are_named(tmp_path):
    first = TESTED | {"tests": {"missing": ["a"], "changed": ["c"]}}
    second = TESTED | {"tests": {"missing": ["a", "b"], "changed": ["d"]}}
    tests = merge(tmp_path, first, second)["checks"][0]["tests"]
    assert (tests["missing"], tests["changed"]) == (["a", "b"], ["c", "d"])
