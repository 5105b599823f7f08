"""Runs a workflow under `act`, on this machine and with no container."""

import os
import socket
import subprocess

SECRETS = ("GITHUB_TOKEN", "ANTHROPIC_API_KEY")


def run_act(event, workflow, payload, *arguments, repo, home, settings, path=None):
    """Returns the log of a run that succeeded. `settings` are the job's variables and secrets."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "act must have no way out"
    command = [
        *("act", event, "--workflows", workflow, "--eventpath", payload, *arguments),
        *("--platform", "self-hosted=-self-hosted", "--container-daemon-socket", "-"),
        *(f"--{'secret' if k in SECRETS else 'env'}={k}={v}" for k, v in settings.items()),
    ]
    env = {"PATH": path or os.environ["PATH"], "HOME": home, "ACT_DISABLE_VERSION_CHECK": "1"}
    done = subprocess.run(
        command, cwd=repo.path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    log = done.stdout.decode()
    print(log)
    assert done.returncode == 0
    return log
