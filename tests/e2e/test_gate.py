"""Starts each file of tests/gate in a network namespace of its own, with no route out."""

import subprocess

import pytest

from support.island import run_on_island
from support.program import ROOT


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("tests/gate/test_*.py")))
def test_on_an_island(name, tmp_path):
    done = run_on_island(
        *("-m", "pytest", f"tests/gate/{name}", "--basetemp", tmp_path / "island"),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0 and "skipped" not in done.stdout.splitlines()[-1], done.stdout
