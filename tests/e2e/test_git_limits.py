"""Small pushes that would fill the memory or outlast the budget, each under a memory cap."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.boxes import children_of
from support.program import BUILD, finish, start
from support.reviews import arguments_for, coverage

MIB = 2**20
# A sanitizer reserves terabytes.
CAP = () if "sanitize" in BUILD.parts else ("prlimit", f"--data={512 * MIB}")


def start_preview(repo, env=None, **config):
    return start(*arguments_for(repo, config), "--preview", prefix=CAP, env=env)


def preview(repo, **config):
    return finish(start_preview(repo, **config))


def wide_tree(repo, blob, count):
    return repo.raw_tree([("100644", f"{number:06}", blob) for number in range(count)])


def test_a_diff_that_needs_too_much_memory_is_a_gap(repo):
    lines = {"lines": "a\n" * (4 * MIB - 1) + "b\n", "other": "2\n"}
    repo.change({"lines": "b\n" + "a\n" * (4 * MIB - 1), "other": "1\n"}, lines)
    report = preview(repo).json
    if CAP:
        assert coverage(report)["lines"] == "too_large"
        assert any("lines" in note and "memory" in note for note in report["notes"])
    assert coverage(report)["other"] != "too_large"


@pytest.mark.parametrize(
    ("files", "levels", "refusal"),
    [
        (900_000, 15, "paths together pass the limit"),
        (50_000, 15, "their paths pass 32 MiB"),
        (200_000, 0, "more than 100000 files changed"),
    ],
)
def test_a_few_objects_that_name_many_paths_are_refused(repo, files, levels, refusal):
    repo.commit({"a": "a\n"})
    folder = wide_tree(repo, repo.blob(b"x\n"), 1000)
    tree = repo.raw_tree([("40000", f"{number:03}", folder) for number in range(files // 1000)])
    for _ in range(levels):
        tree = repo.raw_tree([("40000", "d" * 255, tree)])
    repo.commit_tree(tree)
    result = preview(repo)
    assert result.code == 3 and refusal in result.json["reason"]


def test_large_files_are_not_read_to_find_renames(repo):
    old, new = (
        [("100644", f"{name}{n}", repo.blob(f"{name}{n}\n".encode() * 6 * MIB)) for n in range(4)]
        for name in ("old", "new")
    )
    repo.commit({})
    repo.commit_tree(repo.raw_tree(old), "main")
    repo.commit_tree(repo.raw_tree([("100644", "moved", old[0][2]), *new]))
    files = preview(repo).json["files"]
    assert [(item["path"], item["old_path"]) for item in files if item["old_path"]] == [
        ("moved", "old0")
    ]
    assert [item["reason"] for item in files].count("too_large") == 7


def test_the_limit_on_all_patches_leaves_out_the_last_files(repo):
    """The second thread starts at the 33rd file, and is past the limit before the first one."""
    repo.commit({"a": "a\n"})
    large, small = repo.blob((b"some words " * 93 + b"\n") * 8190), repo.blob(b"small\n")
    entries = [("100644", f"{n:02}", large if n < 32 else small) for n in range(40)]
    repo.commit_tree(repo.raw_tree([*entries, ("100644", "a", repo.blob(b"a\n"))]))
    files = finish(start(*arguments_for(repo, {}), "--preview")).json["files"]
    assert [item["reason"] == "too_large" for item in files] == [False] * 32 + [True] * 8


@pytest.fixture
def endless(repo):
    """Ten thousand copies of one large binary take minutes to read."""
    repo.commit({"a": "a\n"})
    repo.commit_tree(wide_tree(repo, repo.blob(b"\0\1\2\3\xff" * MIB), 10_000))
    return repo


def test_the_budget_holds_while_files_are_read(endless):
    reasons = list(coverage(preview(endless, budget={"minutes": 0.03}).json).values())
    assert reasons.count("budget") > 9000 and set(reasons) <= {"budget", "binary"}


def await_worker(process):
    deadline = time.monotonic() + 30
    while "glovebox-git" not in (children := children_of(process.pid)):
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.01)
    return children["glovebox-git"]


def test_the_worker_holds_no_secret_and_even_a_stuck_one_ends_on_sigterm(endless):
    process = start_preview(endless, env={"GITHUB_TOKEN": "ghs_canary_token"})
    worker = Path(f"/proc/{await_worker(process)}")
    os.kill(int(worker.name), signal.SIGSTOP)
    assert (worker / "environ").read_bytes() == b""
    assert "Seccomp:\t2" in (worker / "status").read_text()
    assert not any("socket" in os.readlink(fd) for fd in (worker / "fd").iterdir())
    process.terminate()
    assert finish(process, timeout=10).code != 0 and not worker.exists()
