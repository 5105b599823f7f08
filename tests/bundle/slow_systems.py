"""The packed bundle, on systems that have none of our packages. See `make test-bundle`."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from first_use import check_and_review_the_demo

from servers.web import Authority
from support import roots
from support.boxes import QEMU, children_of
from support.hosted import hosted_pull
from support.oci import entry, tar, write_archive
from support.program import BUILD, ROOT, environment, finish, glovebox, start

PROGRAM = "/opt/glovebox/bin/glovebox"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """In a folder that only its owner can enter."""
    folder = tmp_path_factory.mktemp("unpacked")
    folder.chmod(0o700)
    subprocess.run(["tar", "-C", folder, "-xf", roots.archive()], check=True)
    return folder / "glovebox"


@pytest.mark.parametrize("system", [lambda: None, roots.runner_system], ids=["empty", "debian-11"])
def test_an_ordinary_user_checks_the_sandbox_and_reviews_the_demo(unpacked, tmp_path, system):
    prefix = roots.enter(tmp_path, system(), {unpacked: "/opt/glovebox"})
    check_and_review_the_demo(tmp_path, prefix=prefix, program=PROGRAM)


@pytest.mark.parametrize("private", [False, True])
def test_the_hosts_cas_are_found_where_rhel_keeps_them(unpacked, tmp_path, repo, private):
    authority = Authority(tmp_path / "ca", ["IP:127.0.0.1"])
    Authority(tmp_path / "other", ["IP:127.0.0.1"])
    mounts = {unpacked: "/opt/glovebox"}
    with hosted_pull(repo, tmp_path, authority.server_context()) as pr:
        env = pr.env | ({"GLOVEBOX_CA_FILE": "other/ca.pem"} if private else {})

        def plan():
            arguments = ("review", "--pr", f"{pr.hub.name}#7", "--preview")
            prefix = roots.enter(tmp_path, mounts=mounts)
            return glovebox(*arguments, prefix=prefix, program=PROGRAM, env=env)

        assert "set GLOVEBOX_CA_FILE" in plan().stderr
        mounts[authority.pem] = "/etc/pki/tls/certs/ca-bundle.crt"
        trusted = plan()
        assert trusted.code == 0, trusted


def test_the_jail_holds_the_bundles_programs_and_loads_nothing_of_the_hosts(unpacked, tmp_path):
    """Run by root, they are `nobody`, who cannot enter the folder above the bundle."""
    env = {"GLOVEBOX_CACHE": tmp_path}
    process = start(
        "exec", "sh", "-c", "echo up; sleep 5", program=unpacked / "bin/glovebox", env=env
    )
    assert process.stdout.readline() == b"up\n", finish(process)
    children = children_of(process.pid)
    assert set(children) == {QEMU, "glovebox-gate"}
    for pid in children.values():
        status = Path(f"/proc/{pid}/status").read_text()
        assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status and "Uid:\t0" not in status
        code = [
            line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if "xp " in line
        ]
        files = {line[line.index("/") :] for line in code if "/" in line}
        assert files and all(name.startswith(str(unpacked)) for name in files), files
    assert finish(process).code == 0


def test_an_oci_image_is_converted_with_no_policy_on_the_host(unpacked, tmp_path):
    write_archive(tmp_path / "image.tar", [tar(entry("bin/sh", b"program", mode=0o755))])
    prefix = roots.enter(tmp_path, mounts={unpacked: "/opt/glovebox"})
    arguments = ("image", "build", "mine", "--from", "oci-archive:image.tar")
    result = glovebox(*arguments, prefix=prefix, program=PROGRAM)
    assert result.code == 0, result


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    """The launchers' folder of a bundle that also holds the tests' drivers."""
    libexec = roots.linked_copy(tmp_path_factory.mktemp("drivers") / "bundle") / "libexec"
    for name in "jail_probe", "gate_driver":
        shutil.copy(BUILD / name, libexec / "dynamic")
        shutil.copy(BUILD / "launcher", libexec / "glovebox" / name)
    return libexec / "glovebox"


def test_the_jail_allows_no_more_than_outside_a_bundle(drivers, tmp_path):
    files = [tmp_path / "secret", tmp_path / "read-only"]
    for path in files:
        path.write_text("canary")
        path.chmod(0o666)
    granted = {
        "packer": set(),
        "firecracker": set(),
        "qemu": {"environment"},  # the folder of its modules
        "git": set() if os.geteuid() else {"root"},
        "gate": {"loopback-port"},
    }
    with socket.create_server(("127.0.0.1", 0)) as port:
        for role, extra in granted.items():
            command = [drivers / "jail_probe", role, *files, tmp_path, str(port.getsockname()[1])]
            lines = subprocess.check_output(command, env=environment(), text=True).splitlines()
            worked = {line.split()[0] for line in lines if line.endswith(" yes")}
            assert worked == {"reopen-given"} | extra and len(lines) > 20, role


def test_the_bundles_gate_passes_the_gates_own_tests(drivers):
    command = [sys.executable, "-m", "pytest", "tests/gate/quick/test_requests.py"]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"GLOVEBOX_BUILD": drivers}, check=True)
