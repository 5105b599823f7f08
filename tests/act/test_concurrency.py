"""Which runs of the example workflows cancel a review, as act evaluates their expression."""

import json

import pytest
import yaml

from support.act import run_act
from support.program import ROOT

NEW_BASE = {"changes": {"base": {"ref": {"from": "release"}}}}


@pytest.mark.parametrize(
    "action, more, attempt, cancels",
    [
        ("synchronize", {}, 1, True),
        ("edited", NEW_BASE, 1, True),
        ("edited", {"changes": {"body": {"from": "Before."}}}, 1, False),
        ("ready_for_review", {}, 1, False),
        ("synchronize", {}, 2, False),
        ("edited", NEW_BASE, 2, False),
    ],
)
def test_only_a_new_diff_cancels(repo, tmp_path, action, more, attempt, cancels):
    def example(name):
        return yaml.safe_load((ROOT / "examples" / name).read_text())

    rule = example("pull-request.yml")["jobs"]["review"]["concurrency"]
    assert rule == example("matrix.yml")["concurrency"]
    step = {"run": 'echo "cancels=$RULE"', "env": {"RULE": rule["cancel-in-progress"]}}
    workflow = {"on": "pull_request", "jobs": {"only": {"runs-on": "self-hosted", "steps": [step]}}}
    (tmp_path / "workflow.yml").write_text(yaml.safe_dump(workflow))
    (tmp_path / "event.json").write_text(json.dumps({"action": action} | more))
    repo.commit({"a": "a\n"})
    log = run_act(
        *("pull_request", tmp_path / "workflow.yml", tmp_path / "event.json", "--no-cache-server"),
        repo=repo,
        home=tmp_path,
        settings={"GITHUB_RUN_ATTEMPT": attempt},
    )
    assert f"cancels={json.dumps(cancels)}" in log
