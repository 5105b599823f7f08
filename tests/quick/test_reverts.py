"""A push that takes back part of a change has the files that may rely on it read again."""

import pytest

from servers.github import GitHub
from servers.models import ModelServer
from support.hosted import HostedPull, find_planted, hosted_pull, lines
from support.stored import each_release, restore_comments, restore_repository

GUARD = '[ -n "$DIR" ] || exit 1'
BASE = {"lib.sh": lines("unset DIR") + lines(), "README.md": "a\n"}
GUARDED = lines(GUARD) + lines("echo done")
CHANGE = {
    "lib.sh": GUARDED,
    "new.sh": lines(GUARD),
    "clean.sh": ". ./lib.sh; rm -rf $DIR/\n",
    "README.md": "a\nb\n",
}


@pytest.fixture
def pr(repo, tmp_path):
    repo.commit(BASE)
    with hosted_pull(repo, tmp_path) as pull:
        pull.push(CHANGE)
        pull.remember_all()
        yield pull


def is_due(pr, path="clean.sh"):
    report = pr.review("--preview").report
    [reason] = (item["reason"] for item in report["files"] if item["path"] == path)
    assert (reason != "unchanged") == any("due again" in note for note in report["notes"])
    return reason != "unchanged"


def reasons(pr):
    return {item["path"]: item["reason"] for item in pr.review("--preview").report["files"]}


def amend(pr, files):
    """The reviewed head is then on no branch, so the server will not send it."""
    pr.repo.commit(files)
    pr.repo.git("reset", "-q", "--soft", "HEAD~2")
    pr.repo.git("commit", "-q", "-m", "Amended")
    pr.hub.push()


@pytest.mark.parametrize(
    ("files", "due"),
    [
        pytest.param({"lib.sh": BASE["lib.sh"]}, True, id="a file drops out"),
        pytest.param({"new.sh": None}, True, id="a new file drops out"),
        pytest.param({"b.txt": lines()}, True, id="a list drops out"),
        pytest.param({"lib.sh": lines() + lines("echo done")}, True, id="an added line goes"),
        pytest.param({"new.sh": lines()}, True, id="a line of a new file goes"),
        pytest.param({"new.sh": "a\nb\n" + lines()}, True, id="it goes, and others come elsewhere"),
        pytest.param({"lib.sh": GUARDED.replace(GUARD, "unset DIR")}, True, id="a line returns"),
        pytest.param({"new.sh": None, "moved.sh": lines()}, True, id="it goes in a rename"),
        pytest.param({}, False, id="nothing"),
        pytest.param({"README.md": "a\n", "NEWS.md": "c\n"}, False, id="prose"),
        pytest.param({"lib.sh": GUARDED + "more\n"}, False, id="more lines"),
        pytest.param({"lib.sh": GUARDED.replace("done", "Done")}, False, id="a line is rewritten"),
        pytest.param({"new.sh": None, "moved.sh": lines(GUARD)}, False, id="a rename"),
    ],
)
def test_what_a_push_makes_due(pr, files, due):
    pr.push(files)
    assert is_due(pr) == due


def test_a_mode_that_is_taken_back(pr):
    for mode in (0o755, 0o644):
        pr.remember_all()
        (pr.repo.path / "lib.sh").chmod(mode)
        pr.push({})
        assert is_due(pr) == (mode == 0o644)


@pytest.mark.parametrize("is_kept", [True, False])
@pytest.mark.parametrize("files", [{"other.sh": "a\n"}, {"lib.sh": "top\n" + BASE["lib.sh"]}])
def test_a_rebase_makes_nothing_due(pr, files, is_kept):
    if is_kept:
        pr.repo.git("branch", "kept")
    pr.rebase(files)
    assert not is_due(pr)


def test_a_guard_that_the_target_branch_gained_is_no_revert(pr):
    pr.repo.git("branch", "kept")
    pr.rebase({"lib.sh": GUARDED})
    assert not is_due(pr)


@pytest.mark.parametrize(
    ("files", "due"),
    [({"new.sh": None}, True), ({"new.sh": lines()}, True), ({"NEWS.md": "c\n"}, False)],
)
def test_a_force_push_whose_old_head_is_gone(pr, files, due):
    amend(pr, files)
    assert is_due(pr) == due


def test_a_revert_is_still_due_after_a_review_that_read_nothing(pr):
    pr.push({"new.sh": None})
    assert pr.review("--model", "none").report["status"] == "skipped"
    assert "unchanged" not in reasons(pr).values()


@each_release
def test_a_revert_after_a_release_reviewed(repo, tmp_path, release):
    with GitHub(restore_repository(repo, release)) as hub, ModelServer(find_planted) as model:
        hub.open_pull("change")
        restore_comments(hub, release)
        pr = HostedPull(hub, model, tmp_path)
        # Version 0.1.0 made its patch ids in another way, so it left no file reviewed.
        assert (reasons(pr)["a.txt"] == "unchanged") == (release.name != "0.1.0")
        repo.git("checkout", "main", "--", "b.txt")
        pr.push({})
        assert reasons(pr)["a.txt"] != "unchanged"
