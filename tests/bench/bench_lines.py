"""What measuring the changed lines adds to the checks' time.

PROJECTS and CONFIG are as for bench_push.py, and each `change` must edit code that the tests run.
Without PROJECTS, a generated C project is used. The detected checks, which are measured, are
compared with the same commands as written checks, which are not. The model takes MODEL_SECONDS,
by default 60. A separate run can use that time, and with 0 the review waits for it.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from servers.models import ModelServer
from support.program import glovebox
from support.repos import Repo
from support.reviews import finish

HOURS = 2 * 3600
CONFIG = ["--config", os.environ["CONFIG"]] if os.environ.get("CONFIG") else []
MODEL_SECONDS = float(os.environ.get("MODEL_SECONDS", "60"))
ROUNDS = 3


def review(repo, *extra, model_seconds=0):
    """Each has a branch of its own, so that the head's result is not stored."""
    branch = f"bench-{time.time_ns()}"
    repo.git("branch", branch, "change")
    answer_at = time.monotonic() + model_seconds
    with ModelServer(lambda _: time.sleep(max(0, answer_at - time.monotonic())) or finish()) as ai:
        arguments = ["--repo", repo.path, "--head", branch, "--format", "json", "--auto"]
        arguments += [*CONFIG, *extra, "--model", ai.model]
        result = glovebox("review", *arguments, env=ai.env, timeout=HOURS)
    repo.git("branch", "-D", branch)
    assert result.json["checks"], result
    assert all(check["result"] == "passed" for check in result.json["checks"]), result
    return result.json


def head_seconds(report, tool):
    entries = (entry for entry in report["ledger"] if entry["tool"] == tool)
    return sum(entry["seconds"] for entry in entries if entry["arguments"]["side"] == "head")


def measure(repo, scratch):
    first = review(repo)
    written = scratch / "written.yml"
    written.write_text(json.dumps({"checks": first["config"]["checks"]}))
    review(repo, "--config", written)
    rounds = []
    for _ in range(ROUNDS):
        plain = review(repo, "--config", written, model_seconds=MODEL_SECONDS)
        ours = review(repo, model_seconds=MODEL_SECONDS)
        assert not any(file["coverage"] for file in plain["files"])
        checks = head_seconds(plain, "check")
        later = ours["run"]["seconds"] - plain["run"]["seconds"]
        own = head_seconds(ours, "check") - checks
        rounds.append((checks, own, head_seconds(ours, "coverage"), later))
    checks, own, separate, later = map(statistics.median, zip(*rounds, strict=True))
    files = sum(file["coverage"] is not None for file in ours["files"])
    good = files > 0 and min(later, own + separate) <= checks / 4
    print(
        f"{repo.path.name}: checks {checks:.1f} s; measuring {files} files adds {own:.1f} to them,"
        f" {separate:.1f} in a separate run, and {later:.1f} to the review"
        f"{'' if good else ', missed'}",
        *ours["notes"],
        sep="\n  ",
        flush=True,
    )
    return good


def generated(folder):
    source = "int main(void)\n{\n    for (volatile long i = 0; i < %d; i++)\n        ;\n}\n"
    base = {"a.c": source % 10**8, "Makefile": "test: a\n\t./a\n"}
    repo = Repo(folder / "generated").change(base, {"a.c": source % (10**8 + 1)})
    repo.git("checkout", "-q", "main")
    return repo


with tempfile.TemporaryDirectory() as name:
    projects = os.environ.get("PROJECTS")
    repos = map(Repo, sorted(Path(projects).iterdir())) if projects else [generated(Path(name))]
    results = [measure(repo, Path(name)) for repo in repos]
sys.exit(0 if all(results) else 1)
