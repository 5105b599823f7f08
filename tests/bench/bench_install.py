"""With an `install` of a minute, a second review has its first tool result ten times sooner."""

import sys
import tempfile
import time
from pathlib import Path

from servers.models import call, script
from support.repos import Repo
from support.reviews import PAGES_BASE, PAGES_HEAD, review

INSTALL_SECONDS = 60
TARGET = 10
# 40,000 files and 500 MB, as a large node_modules has. Then it waits until the minute is over.
INSTALL = f"""
sleep {INSTALL_SECONDS} &
python3 -c '
import os
for package in range(400):
    os.makedirs(f"deps/{{package}}")
    for file in range(100):
        with open(f"deps/{{package}}/{{file}}", "wb", buffering=0) as out:
            out.write(b"x" * 12500)
'
wait
"""


def seconds_to_first_result(repo):
    arrivals = []

    def second_turn(request):
        arrivals.append(time.perf_counter())
        assert "12500" in request.results[0], request.results
        return call("finish", summary="Done.")

    start = time.perf_counter()
    config = {"install": {"run": INSTALL, "files": ["lock"]}}
    review(repo, script(call("run", command="wc -c deps/399/99"), second_turn), config=config)
    return arrivals[0] - start


with tempfile.TemporaryDirectory() as scratch:
    base = {"pages": PAGES_BASE, "lock": "1"}
    pages = Repo(Path(scratch) / "repo").change(base, {"pages": PAGES_HEAD})
    review(pages, script())  # boots and checks the sandbox
    first = seconds_to_first_result(pages)
    pages.commit({"pages": PAGES_HEAD + "# another push\n"})
    second = seconds_to_first_result(pages)
print(f"first review {first:.1f} s, second {second:.2f} s: {first / second:.0f} times sooner")
sys.exit(0 if first / second >= TARGET else 1)
