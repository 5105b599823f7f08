"""What a push costs on a prepared runner.

PROJECTS names a folder of git repositories, each on its default branch and with a branch `change`
that edits one file. They are reviewed under `auto`, with CONFIG as the operator's settings if it is
set. A name that ends in `+` says that the build dominates. Without PROJECTS, a generated C project
is used. BASELINE_GLOVEBOX names the `glovebox` to compare with, or else it is this one's `--full`.
"""

import base64
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from servers.models import ModelServer
from support.program import GLOVEBOX, glovebox
from support.repos import Repo
from support.reviews import PAGES_BASE, PAGES_HEAD, finish

HOURS = 2 * 3600
CONFIG = ["--config", os.environ["CONFIG"]] if os.environ.get("CONFIG") else []
OTHER = os.environ.get("BASELINE_GLOVEBOX")
missed = []


def target(name, value, good):
    print(f"  {name}: {value:.2f}{'' if good else ', missed'}", flush=True)
    if not good:
        missed.append(name)


def review(repo, *extra, head="change", program=GLOVEBOX):
    """The seconds to the end, and to the model's first request; and the report."""
    asked = []
    with ModelServer(lambda request: asked.append(time.perf_counter()) or finish()) as server:
        arguments = ["--repo", repo.path, "--head", head, "--format", "json", *CONFIG, *extra]
        began = time.perf_counter()
        arguments += ["--model", server.model]
        result = glovebox("review", *arguments, env=server.env, program=program, timeout=HOURS)
    assert result.json["verdict"] == "clean", result
    return time.perf_counter() - began, asked[0] - began, result.json


def other_review(repo):
    """Its tools and dependencies are cached, as ours are."""
    options = {"program": OTHER} if OTHER else {}
    for _ in range(2):
        seconds, _, report = review(repo, "--auto", *([] if OTHER else ["--full"]), **options)
        if not {entry["tool"] for entry in report["ledger"]} & {"tools", "download", "install"}:
            break
    return seconds


def own_seconds(repo, default, config):
    """The project's own incremental build and tests, in a VM that has run them before."""
    checks = [f"(cd ./{check.get('dir') or ''}\n{check['run']}\n)" for check in config["checks"]]
    work = "\n".join([f"( {config.get('build') or ':'}\n)", *checks])
    patch = base64.b64encode((repo.git("diff", default, "change") + "\n\n").encode()).decode()
    script = (
        f"set -e; work() {{\n{work}\n}}; work >/dev/null 2>&1\n"
        f"echo {patch} | base64 -d | git apply\n"
        "TIMEFORMAT='took %R'; time work >/dev/null 2>&1"
    )
    arguments = ["--repo", repo.path, "--auto", "--timeout", HOURS, *CONFIG]
    result = glovebox("exec", *arguments, "--", "bash", "-c", script, timeout=HOURS)
    assert result.code == 0, result
    return float(re.findall(r"took ([\d.]+)", result.stderr)[-1])


def measure(repo):
    print(repo.path.name, flush=True)
    default = repo.git("branch", "--show-current")
    # No earlier run of this benchmark has stored results under this name.
    branch = f"bench-{time.time_ns()}"
    repo.git("branch", branch, "change")
    prepared = glovebox("prepare", "--repo", repo.path, "--auto", *CONFIG, timeout=HOURS)
    assert prepared.code == 0, prepared
    ours, _, report = review(repo, "--auto", head=branch)
    title, _, _ = review(repo, "--auto", head=branch)
    repo.git("checkout", "-q", branch)
    repo.commit({"NOTES.md": "Some words.\n"})
    repo.git("checkout", "-q", default)
    prose, _, _ = review(repo, "--auto", head=branch)
    repo.git("branch", "-D", branch)
    own = own_seconds(repo, default, report["config"])
    other = other_review(repo)
    print(f"  ours {ours:.1f} s, with nothing changed {title:.2f}, with prose {prose:.2f}")
    print(f"  the project's own {own:.1f} s, the other build {other:.1f}")
    target("times sooner", other / ours, other / ours >= 5 or not repo.path.name.endswith("+"))
    target("times the project's own", ours / own, ours / own <= 1.5)
    target("times sooner, nothing changed", other / title, other / title >= 20)
    target("times sooner, prose", other / prose, other / prose >= 20)


def generated(folder):
    body = "int f{0}(int x) {{ for (int i = 0; i < x; i++) x ^= x * {0} + i; return x; }}\n"
    files = {
        f"f{n}.c": "#include <stdlib.h>\n" + "".join(body.format(n * 100 + i) for i in range(100))
        for n in range(12)
    }
    files["main.c"] = 'int puts(const char *);\nint main(void) { puts("1..1\\nok 1"); }\n'
    files["Makefile"] = (
        "CFLAGS = -O2\nall: main\nmain: $(patsubst %.c,%.o,$(wildcard *.c))\ntest: main\n\t./main\n"
    )
    repo = Repo(folder / "generated+").change(files, {"f0.c": files["f0.c"] + body.format(9999)})
    repo.git("checkout", "-q", "main")
    return repo


def first_request(folder):
    print("the first request")
    delays = []
    for name, settings in ("none", "{}"), ("long", "{setup: sleep 5, checks: [sleep 10]}"):
        base = {"pages": PAGES_BASE, ".github/glovebox.yml": settings}
        repo = Repo(folder / name).change(base, {"pages": PAGES_HEAD})
        delays.append(review(repo)[1])
    target("seconds later with long checks", delays[1] - delays[0], delays[1] - delays[0] <= 2)


with tempfile.TemporaryDirectory() as scratch:
    projects = os.environ.get("PROJECTS")
    for each in (
        map(Repo, sorted(Path(projects).iterdir())) if projects else [generated(Path(scratch))]
    ):
        measure(each)
    first_request(Path(scratch))
sys.exit(1 if missed else 0)
