"""The jailed detector, on manifests that are past what it can read."""

import json

from support.program import glovebox, start
from support.reviews import arguments_for


def test_a_file_past_the_limit_and_a_broken_link_are_named(repo):
    (repo.path / "Cargo.toml").symlink_to("missing")
    repo.commit({"go.mod": "module m" + " " * 2**24})
    init = glovebox("init", "--no-trial", cwd=repo.path)
    assert init.code == 0 and "detected Cargo" in init.stderr
    assert "go.mod: it is past the limit of 16 MiB" in init.stderr
    assert "Cargo.toml: it is a link to no file" in init.stderr


def test_a_manifest_that_ends_the_detector_fails_only_a_review_that_needs_it(repo):
    deep = "a." * 1_000_000 + "a = 1\n"
    repo.change({"Cargo.toml": deep}, {"notes": "new\n"})

    def review(config=None):
        """The detector's stack overflows, and `glovebox` would fail on a sanitizer's report."""
        process = start(*arguments_for(repo, config), "--model", "none")
        stdout, stderr = process.communicate(timeout=300)
        return process.returncode, json.loads(stdout), stderr.decode()

    code, report, _ = review({"auto": True})
    assert code == 3 and "on the default branch: glovebox-detect" in report["reason"]
    code, _, log = review()
    assert code == 0 and "glovebox-detect" in log
