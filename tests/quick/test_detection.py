"""The jailed detector, on manifests that are past what it can read."""

from support.program import glovebox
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
    needed = glovebox(*arguments_for(repo, {"auto": True}), "--model", "none")
    assert needed.code == 3 and "on the default branch: glovebox-detect" in needed.json["reason"]
    advised = glovebox(*arguments_for(repo), "--model", "none")
    assert advised.code == 0 and "glovebox-detect" in advised.stderr
