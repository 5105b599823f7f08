"""What each release really wrote, in the life of one pull request. Never edit those files."""

import json

import pytest

from support.program import ROOT

STORED = ROOT / "tests/stored"
RELEASES = sorted(STORED.iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def restore_repository(repo, release):
    repo.git("fast-import", "--quiet", stdin=(release / "repository.fast-export").read_bytes())
    repo.git("checkout", "-q", "-f", "change")
    return repo


def restore_comments(hub, release):
    stored = json.loads((release / "comments.json").read_text())
    hub.records.comments, hub.records.inline = stored["comments"], stored["inline"]
    hub.records.next_id += 1000


def assert_holds(now, then, path=""):
    """Every value that was stored is still there. Fields may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{path}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{path}[{index}]")
    else:
        assert now == then, path
