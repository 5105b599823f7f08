"""Ten findings' replays cost one `setup` a side, and at most 0.6 of another build's time.

BASELINE_GLOVEBOX names that build's `glovebox`. Without it, only the setups are counted.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from servers.models import ModelServer, call, script
from support.program import GLOVEBOX, glovebox
from support.repos import Repo
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    PAGES_SCRIPT,
    arguments_for,
    finding,
    finish,
    outputs,
)

FINDINGS = 10
ROUNDS = 3
TARGET = 0.6
# A real reproducer spends its time in the project's code. The instant one shows the cost of a VM.
WORK = "i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done\n"
CASES = {"instant": PAGES_SCRIPT, "computing": WORK + PAGES_SCRIPT}


def replay_seconds(repo, program, reproducer):
    """From the model's reply with the findings to its next request, with both sides ready."""
    times = []

    def timed(reply):
        return lambda request: times.append(time.perf_counter()) or reply

    turn = [finding(f"Fault {number}", reproducer=reproducer) for number in range(FINDINGS)]
    warm_up = call("run", command="true", side="both")
    with ModelServer(script(warm_up, timed(turn), timed(finish()))) as server:
        arguments = [*arguments_for(repo, {"setup": "true"}), "--model", server.model]
        report = glovebox(*arguments, env=server.env, program=program).json
    assert [item["evidence"] for item in report["findings"]] == ["regression"] * FINDINGS
    assert len(outputs(report, "setup")) == 2
    return times[1] - times[0]


programs = [GLOVEBOX, *filter(None, [os.environ.get("BASELINE_GLOVEBOX")])]
worst = 0.0
with tempfile.TemporaryDirectory() as scratch:
    pages = Repo(Path(scratch) / "repo").change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    for name, text in CASES.items():
        rounds = [[replay_seconds(pages, each, text) for each in programs] for _ in range(ROUNDS)]
        ours, *others = map(median, zip(*rounds, strict=True))
        print(f"{FINDINGS} findings with {name} reproducers: {ours:.1f} s")
        for theirs in others:
            print(f"  the baseline: {theirs:.1f} s; ratio {ours / theirs:.2f}, target {TARGET}")
            worst = max(worst, ours / theirs)
sys.exit(0 if worst <= TARGET else 1)
