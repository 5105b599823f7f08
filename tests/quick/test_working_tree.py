"""`review --dirty`, and the default base."""

import subprocess

import pytest

from support.program import glovebox
from support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    base = {".gitignore": "*.log\n", "edited": "1\n", "gone": "2\n", "staged": "3\n"}
    return Repo(tmp_path / "repo").change(base, {"committed": "4\n"})


def preview(folder, *extra, env=None):
    return glovebox("review", "--preview", "--format", "json", *extra, cwd=folder, env=env)


def paths(result):
    return [item["path"] for item in result.json["files"]]


def test_all_that_git_would_add_is_reviewed_and_nothing_is_written(repo, tmp_path):
    (repo.path / "new/deep").mkdir(parents=True)
    for name in ("edited", "staged", "new/deep/file", "build.log", "mine.env", "local.tmp"):
        (repo.path / name).write_text(f"more {name}\n")
    (repo.path / "gone").unlink()
    repo.git("add", "staged")
    Repo(repo.path / "unrelated").commit({"a": "a\n"})
    (repo.path / ".git/info/exclude").write_text("*.tmp\n")
    (tmp_path / "config/git").mkdir(parents=True)
    (tmp_path / "config/git/ignore").write_text("*.env\n")
    before = repo.fingerprint()
    result = preview(repo.path / "new", "--dirty", env={"XDG_CONFIG_HOME": tmp_path / "config"})
    assert paths(result) == ["committed", "edited", "gone", "new/deep/file", "staged"]
    assert repo.fingerprint() == before


@pytest.mark.parametrize("work", ["none", "edited", "staged", "untracked"])
def test_work_that_was_left_out_is_a_caveat(repo, work):
    (repo.path / ("ignored.log" if work == "none" else work)).write_text("more\n")
    if work == "staged":
        repo.git("add", work)
    report = preview(repo.path, "--base", "HEAD").json
    assert any("--dirty" in caveat for caveat in report["caveats"]) == (work != "none")


def test_the_base_is_the_remotes_default_branch_else_main_or_master(repo, tmp_path):
    repo.git("branch", "-m", "main", "master")
    assert paths(preview(repo.path)) == ["committed"]
    repo.git("branch", "-m", "master", "trunk")
    refused = preview(repo.path)
    assert refused.code == 2 and "--base" in refused.stderr

    clone = tmp_path / "clone"
    repo.git("checkout", "-q", "trunk")
    repo.git("clone", "-q", "--shared", repo.path, clone)
    repo.git("-C", clone, "checkout", "-q", "-b", "main", "--track", "origin/change")
    assert paths(preview(clone)) == ["committed"]
    assert paths(preview(clone, "--base", "@{upstream}~1")) == ["committed"]


def test_a_partial_clone_is_explained_and_the_remedy_works(repo, tmp_path):
    clone = tmp_path / "clone"
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--no-checkout", "--filter=blob:none", f"file://{repo.path}", clone)
    refused = preview(clone, "--base", "origin/main")
    assert refused.code == 2 and "partial clone" in refused.stderr
    subprocess.run(refused.stderr.split("`")[1].split(), cwd=clone, check=True)
    assert paths(preview(clone, "--base", "origin/main")) == ["committed"]


def test_uncommitted_work_that_was_kept_for_a_replay_is_pruned(tmp_path):
    kept = tmp_path / "uncommitted" / ("a" * 40) / "ab"
    kept.mkdir(parents=True)
    for options, stays in ((), True), (("--all",), False):
        assert glovebox("image", "prune", *options, env={"GLOVEBOX_CACHE": tmp_path}).code == 0
        assert kept.parent.exists() == stays
