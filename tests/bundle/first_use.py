"""What a new user does with the bundle. As a script, it does that on KVM, with an empty cache."""

import sys
import tempfile
from pathlib import Path

from servers.models import ModelServer
from support.boxes import write_settings
from support.program import ROOT, glovebox
from support.repos import Repo
from support.roots import TREE

sys.path.append(str(ROOT / "demo"))
import demo  # noqa: E402


def check_and_review_the_demo(home, *flags, env=None, **options):
    def run(*arguments, variables):
        env_here = (env or {}) | variables
        result = glovebox(*arguments, *flags, cwd=home, env=env_here, timeout=900, **options)
        print(result.stderr, flush=True)
        assert result.code == 0, result
        return result

    assert "probes passed" in run("check", variables={}).stdout
    sides = (demo.files_of(demo.SAMPLE / side) for side in ("base", "head"))
    Repo(home / "demo").change(*sides, demo.TITLE)
    arguments = ["review", "--repo", "demo", "--base", "main", "--head", "change", "--format=json"]
    with ModelServer(demo.SCRIPTED_MODEL, "compatible", "scripted-demo") as server:
        result = run(*arguments, "--model", server.model, variables=server.env)
    assert result.json["status"] == "complete", result
    assert all("the price of" in line for line in result.stderr.splitlines() if "warning" in line)
    assert [finding["evidence"] for finding in result.json["findings"]] == ["regression"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # `accel: kvm` has no fallback.
        settings = write_settings(folder, {"vmm": "qemu", "accel": "kvm"})
        check_and_review_the_demo(
            folder,
            f"--config={settings}",
            env={"GLOVEBOX_CACHE": folder / "cache"},
            program=TREE / "bin/glovebox",
        )
    print("The bundle passed `check` and reviewed the demo on KVM.")
