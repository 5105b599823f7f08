"""Written `install` steps in reviews, `exec` and `replay`. tests/gate has those that download."""

import json
import uuid

import pytest

from servers.models import script
from support.boxes import emulation, wait_until, write_settings
from support.program import finish, glovebox, start
from support.repos import Repo
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    PAGES_SCRIPT,
    arguments_for,
    check_outputs,
    finding,
    outputs,
    review,
)

# It runs its lock file, as a package manager runs the scripts of dependencies.
INSTALL = {
    "run": "mkdir deps; ls -A >deps/seen; echo honest >deps/lib; . ./lock",
    "files": ["/lock"],
}
SHOW = "cat deps/lib deps/seen"


@pytest.fixture
def repo(tmp_path):
    base = {"pages": PAGES_BASE, "lock": f"# {uuid.uuid4()}\n"}
    return Repo(tmp_path / "repo").change(base, {"pages": PAGES_HEAD})


def run_checks(repo, check=SHOW, **config):
    config = {"install": INSTALL, "checks": [check]} | config
    return glovebox(*arguments_for(repo, config), "--model", "none").json


def test_install_runs_once_and_no_pull_request_changes_what_another_gets(repo):
    lock = (repo.path / "lock").read_text()
    repo.commit({"lock": lock + "echo poisoned >deps/lib"})
    hostile = run_checks(repo, f"{SHOW}; echo poisoned >deps/lib; false")
    assert check_outputs(hostile) == ["poisoned\ndeps\nlock\n"]
    assert check_outputs(hostile, "base") == ["honest\ndeps\nlock\n"] * 2
    assert len(outputs(hostile, "install")) == 2

    repo.commit({"lock": lock})
    honest = run_checks(repo, f"{SHOW}; false", setup=f"{SHOW}; echo by setup >deps/lib")
    assert outputs(honest, "setup") == ["honest\ndeps\nlock\n"] * 2
    assert outputs(honest, "install") == []

    # All else that the step can see is in its key too.
    for other in ({"env": {"A": "b"}}, {"user": "runner"}, {"network": {"allow": ["example.com"]}}):
        assert len(outputs(run_checks(repo, **other), "install")) == 1, other
    fork = Repo(repo.path.with_name("fork")).change({"lock": lock}, {"pages": PAGES_HEAD})
    assert len(outputs(run_checks(fork), "install")) == 1


def test_a_failed_install_is_reported_and_not_cached(repo):
    for _ in range(2):
        report = run_checks(repo, install={"run": "cat pages", "files": ["/lock"]}, setup="true")
        assert report["status"] == "partial"
        assert len(outputs(report, "install")) == 1
        assert outputs(report, "setup") == outputs(report, "check") == []
        (step,) = [check for check in report["checks"] if check["name"] == "install"]
        assert "pages: No such file" in step["output"]
        assert "`install` sees only its `files`" in json.dumps(step)


def test_one_of_two_reviews_installs_after_a_third_was_killed(repo):
    config = {"install": INSTALL | {"run": "sleep 3; " + INSTALL["run"]}, "checks": [SHOW]}
    arguments = [*arguments_for(repo, config), "--model", "none"]
    killed = start(*arguments)
    wait_until(lambda: b"install on the " in killed.stderr.readline())
    others = [start(*arguments), start(*arguments)]
    killed.kill()
    killed.communicate()
    reports = [finish(process).json for process in others]
    assert sorted(len(outputs(report, "install")) for report in reports) == [0, 1]
    assert all(check_outputs(report) == ["honest\ndeps\nlock\n"] for report in reports)


def test_more_steps_than_layers(repo):
    steps = [{"run": f"echo {n} >>/tmp/order", "files": ["/lock"], "dir": "a/b"} for n in range(8)]
    report = run_checks(repo, "cat /tmp/order", install=steps)
    assert check_outputs(report) == ["0\n1\n2\n3\n4\n5\n6\n7\n"]


def test_exec_and_replay_get_the_same_environment(repo, tmp_path):
    config = {
        "install": INSTALL,
        "user": "runner",
        "tools": {"git": "*"},
        "setup": "touch ~/set-up",
    }
    prepared = 'test -f deps/lib && test -f /home/runner/set-up && test "$(id -un)" = runner'
    reproducer = f"{prepared} || exit 0\n{PAGES_SCRIPT}"
    report = review(repo, script(finding(reproducer=reproducer)), config=config).json
    assert [item["evidence"] for item in report["findings"]] == ["regression"]
    # The image has git, so nothing was downloaded.
    assert [(tool["name"], tool["installed"]) for tool in report["environment"]["tools"]] == [
        ("git", False)
    ]
    assert report["network"] == []

    saved = tmp_path / "report.json"
    saved.write_text(json.dumps(report))
    replayed = glovebox("replay", saved, "--repo", repo.path, "--config", emulation(tmp_path))
    assert replayed.code == 0 and "install on the head: from the cache" in replayed.stderr, replayed

    command = ["exec", "--repo", repo.path, "--config", write_settings(tmp_path, **config)]
    assert glovebox(*command, "--prepare", "--", "sh", "-c", prepared).code == 0
    assert glovebox(*command, "--", "sh", "-c", prepared).code == 1
    write_settings(tmp_path, setup="no-such-program")
    failed = glovebox(*command, "--prepare", "--", "true")
    assert failed.code == 125 and "no-such-program" in failed.stderr and "`tools`" in failed.stderr


def test_exec_gets_the_submodules_that_the_settings_ask_for(repo, tmp_path):
    lib = Repo(tmp_path / "lib")
    lib.commit({"lib.c": "int lib;\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", lib.path, "lib")
    repo.commit({})
    settings = write_settings(tmp_path, git={"submodules": True})
    result = glovebox("exec", "--repo", repo.path, "--config", settings, "--", "cat", "lib/lib.c")
    assert result.stdout == "int lib;\n", result
