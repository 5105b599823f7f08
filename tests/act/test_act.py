"""The example workflow and the action, run by `act` with a real build. See `make test-act`."""

import shutil
import subprocess

from support.act import run_act
from support.hosted import hosted_pull, lines
from support.program import ROOT, cache_folder
from support.repos import Repo

# Stands for actions/upload-artifact, which act cannot download here.
UPLOAD = """
inputs: {name: {}, path: {}, overwrite: {}}
runs:
  using: composite
  steps:
    - shell: bash
      run: echo "$FILES" | xargs -n1 cp -t "$HOME/upload"
      env: {FILES: "${{ inputs.path }}"}
"""


def copy_of_the_project(folder):
    listing = ["git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


def test_the_example_workflow_builds_reviews_and_posts(tmp_path):
    with hosted_pull(Repo(tmp_path / "repo"), tmp_path) as pr:
        pr.push({"b.txt": lines("PROVEN-second")})
        (tmp_path / "upload").mkdir()
        (tmp_path / "upload/action.yml").write_text(UPLOAD)
        settings = pr.env | {"GLOVEBOX_CACHE": cache_folder(), "GITHUB_REPOSITORY": pr.hub.name}
        log = run_act(
            *("pull_request", ROOT / "examples/pull-request.yml"),
            pr.pull_event().env["GITHUB_EVENT_PATH"],
            f"--local-repository=your-org/glovebox@main={copy_of_the_project(tmp_path / 'action')}",
            f"--local-repository=actions/upload-artifact@v7={tmp_path / 'upload'}",
            "--no-cache-server",
            repo=pr.repo,
            home=tmp_path,
            settings=settings,
        )
        assert "Building Glovebox" in log
        assert "status=complete" in log and pr.titles == ["first", "second"]
        assert (tmp_path / "upload/report.json").exists()
        assert (tmp_path / "upload/report.html").exists()
        assert "**Regression:**" in pr.thread("second")["body"]
