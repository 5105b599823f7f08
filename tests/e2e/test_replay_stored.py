"""The reports of each released version still replay, with the steps that they name."""

from support.boxes import emulation
from support.program import glovebox
from support.stored import each_release, restore_repository


@each_release
def test_a_released_report_replays(repo, tmp_path, release):
    restore_repository(repo, release)
    options = ["--repo", repo.path, "--config", emulation(tmp_path)]
    result = glovebox("replay", release / "report-first.json", "6707e1d1", *options)
    assert result.code == 0 and "As reported: regression" in result.stdout, result
    steps = ["setup", "build"] if release.name == "0.1.0" else ["install", "setup", "build"]
    for step in steps:
        assert f"{step} on the head" in result.stderr, result
