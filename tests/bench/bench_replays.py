"""Ten findings' replays cost one `setup` a side."""

import sys
import tempfile
import time
from pathlib import Path

from servers.models import script
from support.repos import Repo
from support.reviews import PAGES_BASE, PAGES_HEAD, PAGES_SCRIPT, finding, outputs, review

SETUP_SECONDS = 10


def measure(repo, count):
    turn = [finding(f"Fault {number}", reproducer=PAGES_SCRIPT) for number in range(count)]
    start = time.perf_counter()
    report = review(repo, script(turn), config={"setup": f"sleep {SETUP_SECONDS}"}).json
    seconds = time.perf_counter() - start
    assert [item["evidence"] for item in report["findings"]] == ["regression"] * count
    replays = sum(len(item["runs"]) for item in report["findings"])
    setups = len(outputs(report, "setup"))
    print(f"{count:2} findings: {replays:2} replays, {setups} setups, {seconds:.1f} s")
    return seconds, replays, setups


with tempfile.TemporaryDirectory() as scratch:
    pages = Repo(Path(scratch) / "repo").change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    review(pages, script())  # fills the cache
    one, ten = measure(pages, 1), measure(pages, 10)
each = (ten[0] - one[0]) / (ten[1] - one[1])
print(f"ten findings / one: {ten[0] / one[0]:.2f}; each further replay takes {each:.2f} s")
sys.exit(0 if ten[2] == 2 else 1)
