"""The README's workflow under `act`, on a system with none of our packages. See `make test-act`."""

import re
import shutil
import socket
import subprocess

from test_act import UPLOAD, copy_of_the_project

from servers.releases import Releases
from support import roots
from support.hosted import hosted_pull
from support.program import ROOT
from support.repos import Repo
from support.roots import HOME


def test_the_readmes_workflow_downloads_the_bundle_once_and_reviews(tmp_path):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "act must have no way out"
    workflow = re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    (tmp_path / "workflow.yml").write_text(workflow)
    (tmp_path / "upload").mkdir()
    (tmp_path / "upload/action.yml").write_text(UPLOAD)
    action = copy_of_the_project(tmp_path / "action")
    mounts = {shutil.which("act"): "/opt/act"}
    system = roots.runner_system()
    assert not any((system / "usr/bin" / name).exists() for name in ("cc", "make", "python3"))

    with (
        hosted_pull(Repo(tmp_path / "repo"), tmp_path) as pr,
        Releases(tmp_path, action) as releases,
    ):
        releases.publish(roots.archive().name, roots.archive().read_bytes())
        releases.add_to(pr.hub)
        settings = pr.env | {
            "GITHUB_REPOSITORY": pr.hub.name,
            "GLOVEBOX_CA_FILE": f"{HOME}/{releases.authority.pem.relative_to(tmp_path)}",
        }
        secrets = ("GITHUB_TOKEN", "ANTHROPIC_API_KEY")
        places = {"your-org/glovebox": "action", "actions/upload-artifact": "upload"}
        uses = re.findall(r"uses: ([\w-]+/[\w-]+)[\w/]*@(\S+)", workflow)

        def run_job():
            event = pr.pull_event().env["GITHUB_EVENT_PATH"].relative_to(tmp_path)
            command = [
                *roots.enter(tmp_path, system, mounts),
                *("/opt/act", "pull_request", "--directory", f"{HOME}/repo", "--no-cache-server"),
                *("--workflows", f"{HOME}/workflow.yml", "--eventpath", f"{HOME}/{event}"),
                *(f"--platform={on}=-self-hosted" for on in ("self-hosted", "ubuntu-24.04")),
                "--container-daemon-socket=-",
                *(f"--local-repository={name}@{ref}={HOME}/{places[name]}" for name, ref in uses),
                *(f"--{'secret' if k in secrets else 'env'}={k}={v}" for k, v in settings.items()),
            ]
            env = {"ACT_DISABLE_VERSION_CHECK": "1"}
            done = subprocess.run(
                command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            log = done.stdout.decode()
            print(log)
            assert done.returncode == 0 and "status=complete" in log
            return log

        pr.push({"b.txt": "PROVEN-second\n"})
        assert "Downloading glovebox-" in run_job() and pr.titles == ["first", "second"]
        assert "**Regression:**" in pr.thread("second")["body"]
        run_job()
        assert len(releases.downloads) == 1
