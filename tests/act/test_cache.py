"""`cache: true` in the example workflows, against act's cache server and GitHub's own client."""

import json
import os
import re
import shutil

from support.act import run_act
from support.hosted import hosted_pull
from support.program import BUILD, ROOT, cache_folder
from support.repos import Repo

# Stands for each half of actions/cache, which act cannot download here, with the same library.
ACTION = "{inputs: {path: {}, key: {}, restore-keys: {}}, runs: {using: node20, main: index.js}}"
CLIENT = """
const cache = require(%s);
const { INPUT_PATH: path, INPUT_KEY: key, "INPUT_RESTORE-KEYS": keys = "" } = process.env;
cache.%sCache([path], key, keys.split("\\n").filter(Boolean)).then(console.log);
"""
SETTINGS = {
    "install": {"run": "echo 42 >/opt/installed", "files": []},
    "checks": ["grep 42 /opt/installed && mkdir -p ~/.npm/_cacache && date >>~/.npm/_cacache/runs"],
}


def stand_in(folder):
    library = json.dumps(str(BUILD / "actions-cache/node_modules/@actions/cache"))
    for half in "restore", "save":
        (folder / half).mkdir(parents=True)
        (folder / half / "action.yml").write_text(ACTION)
        (folder / half / "index.js").write_text(CLIENT % (library, half))
    return folder


def test_a_review_on_a_new_runner_starts_warm(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({".github/glovebox.yml": json.dumps(SETTINGS)})
    for name in "action", "scripts":
        shutil.copytree(ROOT / name, tmp_path / "glovebox" / name)
    pinned = re.search(r"cache/save@(\w+)", (ROOT / "action/cache/action.yml").read_text())[1]
    actions = {
        "your-org/glovebox@main": tmp_path / "glovebox",
        f"actions/cache@{pinned}": stand_in(tmp_path / "cache action"),
    }

    def run(example, step, run_id=1):
        event = step.env["GITHUB_EVENT_NAME"]
        home = tmp_path / event
        text = (ROOT / "examples" / example).read_text().partition("      # Keeps the page")[0]
        text = text.replace("# cache: true", "cache: true").replace("auto: true", "auto: false")
        (tmp_path / example).write_text(text)
        settings = pr.env | {"GLOVEBOX_CACHE": home / "cache", "GITHUB_REPOSITORY": pr.hub.name}
        settings["GITHUB_RUN_ID"] = run_id
        return run_act(
            *(event, tmp_path / example, step.env["GITHUB_EVENT_PATH"]),
            *("--cache-server-addr", "127.0.0.1", "--cache-server-path", tmp_path / "server"),
            *(f"--local-repository={name}={path}" for name, path in actions.items()),
            repo=repo,
            home=home,
            settings=settings,
            path=f"{BUILD}:{os.environ['PATH']}",
        )

    with hosted_pull(repo, tmp_path) as pr:
        pr.hub.may_write.add("statuses")
        # With no network no image can be built, so the second runner can only restore its own.
        shutil.copytree(cache_folder() / "images", tmp_path / "push/cache/images")
        assert "Cache saved" in run("prepare.yml", pr.branch_event("push", "main"))
        shutil.rmtree(tmp_path / "push")
        # It has nothing to run, and must still pass on all that it was given.
        log = run("prepare.yml", pr.branch_event("schedule", "main"), run_id=2)
        assert "passed before" in log and "Cache saved" in log
        shutil.rmtree(tmp_path / "schedule")

        pr.push({"main.c": "int main;\n"})
        log = run("pull-request.yml", pr.pull_event())
        assert "//2-1" in log, "the newest entry is restored"
        assert "install on the head: from the cache" in log and "Cache saved" not in log
        assert "status=complete" in log and pr.hub.required_check(pr.head) == "passed"
        assert "on the base: passed before" in log and "builds on the baseline's caches" in log
