"""The hook in docs/git.md, run by git itself."""

import re
import subprocess

from support.program import BUILD, ROOT, environment
from support.repos import GIT_ENVIRONMENT, Repo

SETTINGS = "checks: [grep good state]\nreview: {fail_on_checks: true}\n"


def test_the_documented_hook_stops_a_push_that_breaks_a_check(repo, tmp_path):
    repo.change({".github/glovebox.yml": SETTINGS, "state": "good\n"}, {"state": "bad\n"})
    remote = Repo(tmp_path / "remote")
    repo.git("remote", "add", "origin", remote.path)
    repo.git("push", "-q", "origin", "main:old")
    hook = repo.path / ".git/hooks/pre-push"
    hook.write_text(re.search(r"(?s)```sh\n(#!.*?)```", (ROOT / "docs/git.md").read_text())[1])
    hook.chmod(0o755)

    def push(*refs):
        variables = environment(GIT_ENVIRONMENT | {"PATH": f"{BUILD}:{GIT_ENVIRONMENT['PATH']}"})
        command = ["git", "-C", repo.path, "push", "origin", *refs]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    refused = push("change")
    assert refused.returncode != 0 and "grep good state" in refused.stdout
    repo.commit({"state": "good again\n"})
    assert push("change", ":old").returncode == 0
    assert remote.git("branch", "--format=%(refname:short)") == "change"
