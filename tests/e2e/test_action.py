"""action/: its inputs, its script, and a company's proxy and CA."""

import base64
import json
import os
import shutil
import signal
import subprocess

import pytest
import yaml

from servers.web import Authority, WebServer, proxy_to
from support.boxes import is_running, wait_until
from support.hosted import hosted_pull
from support.program import BUILD, ROOT, environment, finish

ACTION = yaml.safe_load((ROOT / "action/action.yml").read_text())
(STEP,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "glovebox")

# Stands for the program where only the script is under test.
RECORDER = """#!/usr/bin/python3
import json, os, sys
print(json.dumps({"arguments": sys.argv[1:], "env": dict(os.environ), "pid": os.getpid()}))
"""
MAKEFILE = """all:
\tenv >>"$$HOME/builds"
\tmkdir build && install recorder build/glovebox
"""


def start_action(inputs, env, root=ROOT, workspace=None):
    """Starts the composite action's step as the runner does."""
    assert inputs.keys() <= ACTION["inputs"].keys()
    mapped = {
        variable: inputs.get(expression.removeprefix("${{ inputs.").removesuffix(" }}"), "")
        for variable, expression in STEP["env"].items()
    }
    return subprocess.Popen(
        ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", STEP["run"]],
        env=environment(env | mapped | {"GITHUB_ACTION_PATH": root / "action"}),
        cwd=workspace,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def calls(result):
    assert result.code == 0, result
    return [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]


@pytest.fixture
def runner(tmp_path):
    """A checkout of the action whose build is quick, on a runner that has no Glovebox."""
    root = tmp_path / "the action"
    for name in "action", "scripts":
        shutil.copytree(ROOT / name, root / name)
    (root / "base").mkdir()
    (root / "Makefile").write_text(MAKEFILE)
    (root / "recorder").write_text(RECORDER)
    assert not shutil.which("glovebox", path="/usr/bin:/bin"), "uninstall Glovebox for this test"
    env = {
        "PATH": "/usr/bin:/bin",
        "HOME": tmp_path,
        "RUNNER_TEMP": tmp_path,
        "RUNNER_TOOL_CACHE": tmp_path / "tool cache",
        "GITHUB_OUTPUT": tmp_path / "output",
        "GITHUB_STEP_SUMMARY": tmp_path / "summary",
    }
    return root, env


def test_inputs_become_flags_and_variables_and_are_never_run(runner):
    root, env = runner
    inputs = {
        "model": "a/one, b/*\nc/three\n",
        "fallback-model": "d/four",
        "effort": "low",
        "pr": "7",
        "base": "--$(exit 1) x",
        "config": "setup: echo '$HOME'\n",
        "full": "True",
        "auto": "true",
        "shard": "1/2",
        "id": "x",
        "github-token": "token",
        "anthropic-api-key": "key 1",
        "compatible-base-url": "url",
        "compatible-api-key": "key 3",
    }
    process = start_action(inputs, env | {"OPENAI_API_KEY": "the job's"}, root)
    image, review = calls(finish(process))
    *flags, config = review["arguments"]
    assert flags == [
        *("review", "--pr=7", "--id=x", "--model=a/one", "--model=b/*", "--model=c/three"),
        "--fallback-model=d/four",
        "--effort=low",
        *("--base=--$(exit 1) x", "--shard=1/2", "--full", "--auto"),
    ]
    with open(config.removeprefix("--config=")) as file:
        assert file.read().strip() == inputs["config"].strip()
    secrets = {
        "GITHUB_TOKEN": "token",
        "ANTHROPIC_API_KEY": "key 1",
        "OPENAI_API_KEY": "the job's",
        "COMPATIBLE_BASE_URL": "url",
        "COMPATIBLE_API_KEY": "key 3",
    }
    assert secrets.items() <= review["env"].items()
    assert review["pid"] == process.pid, "signals go only to the step's first process"
    assert image["arguments"] == ["image", "build"]
    for seen in json.dumps(image["env"]), (env["HOME"] / "builds").read_text():
        assert "KEY" not in seen and "TOKEN" not in seen


def test_prepare_takes_the_inputs_that_decide_the_plan_and_refuses_a_change(runner):
    root, env = runner
    inputs = {"prepare": "true", "auto": "true", "id": "x", "model": "a/one"}
    image, prepare = calls(finish(start_action(inputs, env, root)))
    assert image["arguments"] == ["image", "build"]
    assert prepare["arguments"] == ["prepare", "--model=a/one", "--auto"]
    refused = finish(start_action(inputs | {"pr": "7"}, env, root))
    assert refused.code == 2 and "remove 'pr'" in refused.stdout


def test_every_job_restores_the_baseline_and_only_one_that_ran_no_change_saves_it(runner):
    def run(event, **inputs):
        archive.write_text("")
        env["GITHUB_OUTPUT"].write_text("")
        step = start_action(inputs, env | {"GITHUB_EVENT_NAME": event}, root, env["HOME"])
        *others, last = calls(finish(step))
        assert "KEY" not in json.dumps(others)
        saves = f"--save={archive}" in last["arguments"]
        assert saves == ("saves=true" in env["GITHUB_OUTPUT"].read_text())
        return others[0]["arguments"], saves

    root, env = runner
    env["OPENAI_API_KEY"] = "the job's"
    archive = env["HOME"] / ".glovebox-cache/baseline.tar"
    archive.parent.mkdir()
    prepare, renew = {"prepare": "true", "cache": "true"}, ["restore", "--renew", str(archive)]
    assert run("push", prepare="true") == (["image", "build"], False)
    assert run("schedule", **prepare) == (renew, True) and not archive.exists()
    for event in "pull_request", "pull_request_target", "issue_comment", "merge_group":
        assert run(event, **prepare) == (renew, False)
    assert run("workflow_dispatch", cache="true") == (["restore", str(archive)], False)
    assert run("workflow_dispatch", **prepare) == (renew, False), "the same job has reviewed"


def test_it_builds_once_outside_its_own_folder(runner):
    def builds():
        return (env["HOME"] / "builds").read_text().count("MAKELEVEL=")

    root, env = runner
    files = sorted(root.rglob("*"))
    for process in [start_action({}, env, root) for _ in range(3)]:
        assert calls(finish(process))[-1]["arguments"] == ["review"]
    assert builds() == 1 and sorted(root.rglob("*")) == files

    (root / "Makefile").touch()  # the runner downloads the action anew for each job
    (built,) = env["RUNNER_TOOL_CACHE"].glob("glovebox/*/")
    built.rename(f"{built}.partial")  # as a killed job leaves it
    calls(finish(start_action({}, env, root)))
    assert builds() == 2 and list(env["RUNNER_TOOL_CACHE"].glob("glovebox/*/")) == [built]

    (root / "base/new.c").touch()
    calls(finish(start_action({}, env, root)))
    assert builds() == 3


@pytest.mark.parametrize("stage", ["make", "image"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancellation_ends_a_build(runner, stage, number):
    root, env = runner
    noted = env["HOME"] / "pid"
    if stage == "make":
        (root / "Makefile").write_text('all:\n\techo $$$$ >"$$HOME/pid"; exec sleep 20\n')
    else:
        (root / "recorder").write_text('#!/bin/sh\nsleep 20 &\necho $! >"$HOME/pid"\nwait\n')
    process = start_action({}, env, root)
    wait_until(lambda: noted.exists() and noted.read_text())
    process.send_signal(number)
    assert process.wait(5) == 3 and env["GITHUB_OUTPUT"].read_text() == "status=failed\n"
    wait_until(lambda: not is_running(int(noted.read_text())))
    assert "cancelled" in finish(process, timeout=5).stdout


def test_a_mistake_is_named_with_its_remedy(runner):
    root, env = runner
    (root / "Makefile").write_text("all:\n\tfalse\n")
    for inputs, remedy in (
        ({}, "apt-get install --no-install-recommends"),
        ({"full": "sure"}, "true or false"),
        ({"pr": "octo/other#1"}, "the number"),
        ({"publish": str(root / "base")}, "holds no report"),
    ):
        result = finish(start_action(inputs, env, root))
        assert result.code == 2 and remedy in result.stdout, result
        assert remedy in env["GITHUB_STEP_SUMMARY"].read_text()
    assert env["GITHUB_OUTPUT"].read_text() == "status=failed\n" * 4


def test_the_examples_use_only_what_the_action_has():
    examples = sorted((ROOT / "examples").glob("*.yml"))
    assert examples
    for example in examples:
        workflow = yaml.safe_load(example.read_text())
        for name, job in workflow["jobs"].items():
            permissions = job.get("permissions", workflow["permissions"])
            (step,) = (step for step in job["steps"] if "/glovebox/action@" in step["uses"])
            assert step["with"].keys() <= ACTION["inputs"].keys()
            if "prepare" in step["with"]:
                assert permissions == {"contents": "read"} and "concurrency" in job
                continue
            assert permissions.keys() - {"issues", "statuses"} == {"contents", "pull-requests"}
            assert permissions.get("issues", "read") == "read"
            assert permissions["contents"] == "read" and "concurrency" in job | workflow
            assert ("statuses" in permissions) != ("shard" in step["with"])
            if name == "queue":
                assert permissions["pull-requests"] == "read"
                continue
            assert (permissions["pull-requests"] == "read") == ("shard" in step["with"])
            kept = ["report"] if "shard" in step["with"] else ["report", "html"]
            assert job["steps"][-1]["with"]["path"].splitlines() == [
                f"${{{{ steps.{step['id']}.outputs.{output} }}}}" for output in kept
            ]


def test_the_example_loses_no_command():
    (job,) = yaml.safe_load((ROOT / "examples/command.yml").read_text())["jobs"].values()
    # It is NONE for some members of a private organisation.
    assert "author_association" not in job["if"]
    # Of the runs that wait in one group, GitHub keeps only the newest.
    assert job["concurrency"]["group"] == "glovebox-comment-${{ github.event.comment.id }}"


def test_our_own_workflows_allow_user_namespaces_before_the_tests():
    for path in (ROOT / ".github/workflows").glob("*.yml"):
        for job in yaml.safe_load(path.read_text())["jobs"].values():
            scripts = "".join(step.get("run", "") for step in job.get("steps", []))
            before, tests, _ = scripts.partition(".ci/run")
            assert not tests or "apparmor_restrict_unprivileged_userns=0" in before, path


def test_the_action_reviews_and_publishes_through_a_proxy_with_a_private_ca(repo, tmp_path):
    authority = Authority(tmp_path / "ca", ["IP:127.0.0.1"])
    login = "Basic " + base64.b64encode(b"runner:proxy-password").decode()
    with (
        hosted_pull(repo, tmp_path, authority.server_context()) as pr,
        WebServer(("127.0.0.1", 0), proxy_to("127.0.0.1", login)) as proxy,
    ):
        company = {
            "PATH": f"{BUILD}:{os.environ['PATH']}",
            "https_proxy": f"http://runner:proxy-password@127.0.0.1:{proxy.port}",
            "GLOVEBOX_CA_FILE": authority.pem,
        }

        def run(inputs, **changes):
            step = pr.pull_event()
            env = step.env | pr.env | company | changes
            inputs |= {"github-token": env.pop("GITHUB_TOKEN")}
            step.process = start_action(inputs, env)
            return step.finish()

        untrusted = run({}, GLOVEBOX_CA_FILE="")
        assert untrusted.code == 2 and "set GLOVEBOX_CA_FILE" in untrusted.log, untrusted

        shard = run({"shard": "1/1"})
        assert shard.outcome == (0, "complete") and not pr.hub.writes, shard
        assert shard.outputs.keys() == ACTION["outputs"].keys()
        published = run({"publish": os.path.dirname(shard.outputs["report"])})
        assert published.outcome == (0, "complete") and pr.titles == ["first"], published
        assert "proxy-password" not in shard.log

        tunnels = [seen.path for seen in proxy.seen if seen.headers["Proxy-Authorization"]]
        assert tunnels.count(pr.model.url.removeprefix("https://")) == len(pr.model.requests)
        assert tunnels.count(pr.hub.url.removeprefix("https://")) == pr.hub.connections + 1
        assert pr.hub.git_requests
