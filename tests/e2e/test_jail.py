"""The jail from the inside, aimed at canaries that the test makes."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.boxes import VMM_PROGRAM, Sandbox, children_of
from support.program import BUILD, environment, glovebox

ORDINARY_USER = 4242
USERS = [0, ORDINARY_USER] if os.geteuid() == 0 else [os.geteuid()]
HARMLESS = {"read-library", "reopen-given"}


@pytest.fixture(scope="module")
def canaries():
    """Open to everyone, so that only the jail protects them."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as name,
        socket.socket(socket.AF_UNIX) as named,
        socket.socket(socket.AF_UNIX) as abstract,
        socket.create_server(("127.0.0.1", 0)) as port,
    ):
        folder = Path(name)
        folder.chmod(0o777)
        named.bind(f"{folder}/socket")
        abstract.bind(f"\0{folder}/socket")
        named.listen()
        abstract.listen()
        (folder / "socket").chmod(0o777)
        yield folder, port.getsockname()[1]


def probe(canaries, mode, user):
    """The attempts that worked, and those that did not."""
    folder, port = canaries
    home = Path(tempfile.mkdtemp(dir=folder))
    programs = home / "programs"
    programs.mkdir(0o700)
    for name in ("jail_probe", "glovebox-jail"):
        Path(shutil.copy(BUILD / name, programs)).chmod(0o700)
    files = [home / "secret", home / "read-only"]
    for path in files:
        path.write_text("canary")
        path.chmod(0o666)
    home.chmod(0o777)
    switch = {}
    if user != os.geteuid():
        switch = {"user": user, "group": user, "extra_groups": []}
        for path in home.rglob("*"):
            os.chown(path, user, user)

    command = [programs / "jail_probe", mode, *files, folder / "socket", str(port)]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, **switch)
    assert (done.returncode, done.stderr) == (0, "")
    assert (files[1].read_text() == "canary") == (mode != "free")
    outcomes = dict(line.split() for line in done.stdout.splitlines())
    worked = {attempt for attempt, outcome in outcomes.items() if outcome == "yes"}
    return worked, set(outcomes) - worked


@pytest.mark.parametrize("user", USERS)
def test_every_attempt_works_outside_the_jail(canaries, user):
    _, failed = probe(canaries, "free", user)
    # Not every file system has flags.
    assert failed - {"file-flags"} == {"stray-descriptor"} | ({"root"} if user else set())


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("role", ["packer", "qemu", "firecracker", "git", "gate"])
def test_none_works_inside(canaries, role, user):
    worked, failed = probe(canaries, role, user)
    granted = {"gate": {"loopback-port"}, "git": set() if user else {"root"}}
    assert worked == HARMLESS | granted.get(role, set())
    assert len(failed) > 20


def test_the_real_programs_are_confined(tmp_path):
    with Sandbox(tmp_path, env={"GITHUB_TOKEN": "canary"}) as sandbox:
        sandbox.start()
        children = children_of(sandbox.process.pid)
        assert set(children) == {VMM_PROGRAM, "glovebox-gate"}
        for pid in children.values():
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            status = {key: value.split() for key, value in (line.split(":", 1) for line in lines)}
            assert "0" not in status["Uid"] + status["Gid"]
            assert (status["Seccomp"], status["NoNewPrivs"]) == (["2"], ["1"])
            assert int(status["CapPrm"][0], 16) == 0
            assert Path(f"/proc/{pid}/environ").read_bytes() == b""


def test_nothing_runs_without_the_jail():
    prefix = (BUILD / "tests/without", "landlock_create_ruleset")
    result = glovebox("exec", "echo", "ran", prefix=prefix)
    assert (result.code, result.stdout) == (125, "")
    assert "without its jail: Landlock is not available (use Linux 5.13" in result.stderr
