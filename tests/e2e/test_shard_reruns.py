"""A shard that is run again after the others were published."""

import json
from pathlib import Path

import pytest

from support.hosted import hosted_pull

SMALL = "models: {anthropic/small: {context: 24000, price: {input: 1, output: 2}}}"


@pytest.mark.parametrize("late", [1, 2])
def test_it_completes_the_review_and_nothing_counts_twice(repo, tmp_path, late):
    def run_shard(index):
        step = pr.review("--shard", f"{index}/3", "--model", "anthropic/small", *pr.config(SMALL))
        return step.outputs["report"]

    def publish(*reports):
        return pr.pull_event().start("publish", *reports, env=pr.hub.env).finish()

    with hosted_pull(repo, tmp_path) as pr:
        filler = "".join(f"statement({line});\n" for line in range(400))
        pr.push({f"src/{n}.c": filler + f"BUG-f{n}\n" for n in range(9)})
        reports = [run_shard(index) for index in (1, 2, 3) if index != late]
        assert publish(*reports).outcome == (3, "partial")
        reports.append(run_shard(late))
        step = publish(*reports)
        assert step.outcome == (0, "complete"), step
        assert pr.titles == [*(f"f{n}" for n in range(9)), "first"]
        assert step.outputs["findings"] == "10" and len(pr.state["patch_ids"]) == 11
        spent = sum(json.loads(Path(path).read_text())["usage"]["cost_usd"] for path in reports)
        assert pr.state["cost"]["micro_usd"] == pytest.approx(spent * 1e6, abs=3)
