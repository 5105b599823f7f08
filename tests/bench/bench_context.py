"""What context costs at 1,000 changed files: bytes, and time to the first request."""

import sys
import tempfile
import time
from pathlib import Path

from servers.models import script
from support.repos import Repo
from support.reviews import review

FILES = 1000
RUNS = 3


def module(number, result):
    steps = "".join(f"    value = step(value, {step})\n" for step in range(20))
    caller = f"def caller_{number}():\n    return compute_{(number + 1) % FILES}(1)\n"
    return f"def compute_{number}(value):\n{steps}    return {result}\n\n\n\n\n{caller}"


def measure(folder, ending):
    """ctags knows no language for the ending `unknown`, so that run gathers next to nothing."""
    base = {f"src/p{n % 30}/m{n}.{ending}": module(n, "value") for n in range(2 * FILES)}
    head = {f"src/p{n % 30}/m{n}.{ending}": module(n, "value + 1") for n in range(FILES)}
    repo = Repo(folder / ending).change(base, head)
    waits = []
    for _ in range(RUNS):
        arrivals = []
        start = time.perf_counter()
        result = review(repo, script(note_time(arrivals)), config={"budget": {"usd": 100}})
        waits.append(min(arrivals) - start)
    sent = sum(request.size for request in result.requests)
    widened = sum(request.prompt.count("\n def compute_") for request in result.requests)
    ratio = sent / len(repo.git("diff", "main", "change"))
    print(
        f"{ending:8} first request after {min(waits):.2f} s, {ratio:.2f} times the diff, ", end=""
    )
    print(f"{widened} whole functions")
    return min(waits), ratio, widened


def note_time(arrivals):
    def responder(request):
        arrivals.append(time.perf_counter())
        return script()(request)

    return responder


with tempfile.TemporaryDirectory() as scratch:
    bare, full = (measure(Path(scratch), ending) for ending in ("unknown", "py"))
print(f"the context delays the first request by {full[0] - bare[0]:.2f} s")
sys.exit(0 if full[0] - bare[0] <= 1 and full[1] <= 2.5 and full[2] else 1)
