"""`glovebox exec --repo DIR -- true` as a whole process, from the snapshot and from a boot."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.boxes import write_settings
from support.program import glovebox
from support.repos import Repo

TARGET = 8
ROUNDS = 11
RESTORES_A_ROUND = 3


def seconds(folder, repo, snapshot):
    settings = write_settings(folder, {"snapshot": snapshot})
    started = time.perf_counter()
    result = glovebox("exec", "--config", settings, "--repo", repo.path, "--", "true")
    elapsed = time.perf_counter() - started
    assert result.code == 0, result
    return elapsed


def main():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder) / "repo")
        repo.commit({f"file{number}.txt": f"{number}\n" for number in range(10)})
        seconds(folder, repo, snapshot=True)
        boots, restores = [], []
        for _ in range(ROUNDS):
            boots.append(seconds(folder, repo, snapshot=False))
            restores += [seconds(folder, repo, snapshot=True) for _ in range(RESTORES_A_ROUND)]
    boot, restore = statistics.median(boots), statistics.median(restores)
    print(f"exec after a boot:    {boot:.3f} s (median of {len(boots)})")
    print(f"exec from a snapshot: {restore:.3f} s (median of {len(restores)})")
    print(f"ratio: {boot / restore:.1f} (target: {TARGET} or more)")
    return 0 if boot / restore >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
