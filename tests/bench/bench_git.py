"""Fetching a long history, beside git itself."""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from servers.git_host import GitHost
from servers.models import ModelServer, call, script
from support.program import BUILD, GLOVEBOX, cache_folder, environment
from support.repos import GIT_ENVIRONMENT, Repo

COMMITS = 40_000
FILES = 2_000
NEW_BYTES_A_COMMIT = 2_300
ROUNDS = int(os.environ.get("ROUNDS", 9))
MIB = 2**20


@dataclass
class Cost:
    seconds: float
    cpu: float

    def __str__(self):
        return f"{self.seconds:6.2f} s, {self.cpu:6.2f} s of CPU"


def median(costs):
    return Cost(
        *(statistics.median(getattr(c, name) for c in costs) for name in ("seconds", "cpu"))
    )


def run(command, env):
    """CPU time is that of the command and its children, and not the server's."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        log.seek(0)
        assert status == 0, log.read()
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def review(arguments, first_turn=None, env=None):
    """The time until the first request, or with `first_turn` the second; the whole run's CPU."""
    arrivals = []

    def note_arrival(request):
        arrivals.append(time.perf_counter())
        assert all(result.startswith("exit code 0") for result in request.results)
        return call("finish", summary="Done.")

    with ModelServer(script(*filter(None, [first_turn, note_arrival]))) as model:
        command = [GLOVEBOX, "review", *arguments, "--head", "change", "--model", model.model]
        start = time.perf_counter()
        cost = run(command, environment(model.env | (env or {})))
    return Cost(arrivals[0] - start, cost.cpu)


def make_history(folder):
    repo, source = Repo(folder / "history"), random.Random(1)
    stream = []
    for number in range(COMMITS):
        text = source.randbytes(NEW_BYTES_A_COMMIT).hex("\n", 32)
        stream.append(
            f"commit refs/heads/main\ncommitter T <t@example.com> {10**9 + number} +0000\n"
        )
        path = f"src{number % FILES // 50}/file{number % FILES}.txt"
        stream.append(f"data 1\nx\nM 644 inline {path}\ndata {len(text)}\n{text}\n")
        if number % 500 == 0:
            stream.append(f"reset refs/tags/v{number // 500}\nfrom refs/heads/main\n")
    repo.git("fast-import", "--quiet", stdin="".join(stream).encode())
    repo.git("repack", "-adbq", "--window=0")
    repo.git("branch", "change", "main")
    repo.add_commits("change", 1)
    return repo


def fetches_shallow():
    linked = subprocess.run(["ldd", BUILD / "glovebox-git"], capture_output=True, text=True).stdout
    return tuple(map(int, re.search(r"libgit2\.so\.(\d+)\.(\d+)", linked).groups())) >= (1, 7)


def compare_fetches(folder):
    repo, clone = make_history(folder), folder / "clone"
    size = sum(path.stat().st_size for path in repo.path.glob(".git/objects/pack/*.pack"))
    print(f"{COMMITS:,} commits in {size / MIB:.0f} MiB")
    # The sandbox's own cache must be warm, or its first boot would count.
    review(["--repo", repo.path], call("run", command="true"))
    with GitHost({"history": repo}) as host:
        arguments = ["--repo", host.address("history")]
        before = set(cache_folder().glob("git/*"))
        cloning = ["git", "clone", "-q", "--depth", "64"]
        cold_git = run([*cloning, host.address("history", login=True), clone], GIT_ENVIRONMENT)
        host.take_pack_bytes()
        cold = review(arguments, env=host.env)
        print(f"cold: {cold}, {host.take_pack_bytes() / MIB:.1f} MiB")
        print(f"git clone --depth 64: {cold_git}")

        review(arguments, call("run", command="true"), host.env)
        run(
            ["git", "-C", clone, "remote", "set-branches", "--add", "origin", "change"],
            GIT_ENVIRONMENT,
        )
        run(["git", "-C", clone, "fetch", "-q"], GIT_ENVIRONMENT)
        updating = f"cd {clone} && git fetch -q && git diff origin/main...origin/change"
        warm_git, warm, fetched = [], [], []
        for round_number in range(ROUNDS):
            repo.add_commits("main", round_number + 2)
            repo.add_commits("change", round_number + 2)
            warm_git.append(run(["sh", "-c", updating], GIT_ENVIRONMENT))
            host.take_pack_bytes()
            warm.append(review(arguments, env=host.env))
            fetched.append(host.take_pack_bytes())
        print(f"warm: {median(warm)}, {max(fetched):,} bytes")
        print(f"git fetch and diff: {median(warm_git)}")
        for entry in set(cache_folder().glob("git/*")) - before:
            shutil.rmtree(entry, ignore_errors=True)
    warm_limit, cold_limit = (3, 2) if fetches_shallow() else (2, None)
    return [
        ("warm: bytes / the history", max(fetched) / size, 1 / 20),
        (
            "warm: first request / git's",
            median(warm).seconds / median(warm_git).seconds,
            warm_limit,
        ),
        ("cold: first request / git's", cold.seconds / cold_git.seconds, cold_limit),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        targets = compare_fetches(Path(scratch))
    missed = [name for name, ratio, most in targets if most and ratio > most]
    for name, ratio, most in targets:
        target = f"at most {most:.2f}" if most else "no target before libgit2 1.7"
        print(f"{name:36} {ratio:7.4f}  ({target}){'  MISSED' * (name in missed)}")
    sys.exit(bool(missed))
