"""What the real Firecracker (`make test-kvm`) cannot show: one that has been taken over, with a
guest that lies. A stand-in plays both."""

import json
import os
import socket
import tempfile
from pathlib import Path

import pytest

from support.boxes import DUMMY_KVM, FILE, BoxError, Sandbox, children_of, vmm_of, write_settings
from support.program import BUILD, glovebox

STAND_IN = {"PATH": BUILD / "tests/stand-in"}


@pytest.fixture
def sandbox(tmp_path):
    chosen = {"vmm": "firecracker", "cpus": 3, "memory_mib": 512, "snapshot": False}
    with Sandbox(tmp_path, chosen, env=STAND_IN, prefix=DUMMY_KVM) as opened:
        yield opened


def test_the_configuration(sandbox):
    box = sandbox.start(sandbox.pack([(FILE, "a", "b")]))
    config = json.loads(box.sh("configuration"))
    # Firecracker ignores an unknown key here, and takes a drive as writable unless told.
    assert set(config) == {"boot-source", "drives", "machine-config", "vsock"}
    assert set(config["boot-source"]) == {"kernel_image_path", "initrd_path", "boot_args"}
    assert config["machine-config"].items() >= {"vcpu_count": 3, "mem_size_mib": 512}.items()
    keys = {"drive_id", "path_on_host", "is_root_device", "is_read_only"}
    assert all(set(drive) == keys and not drive["is_root_device"] for drive in config["drives"])
    assert [drive["is_read_only"] for drive in config["drives"]] == [True, True, False] + [True] * 8


def test_it_signals_only_its_own_threads_and_makes_no_socket_after_the_boot(sandbox):
    box = sandbox.start()
    refused = [box.run(script).code for script in ("signal thread", "signal parent", "new socket")]
    assert refused == [0, 1, 1]
    driver = children_of(sandbox.process.pid)["box_driver"]
    assert os.readlink(f"/proc/{vmm_of(driver)}/cwd").endswith(" (deleted)")


def test_it_cannot_connect_to_a_unix_socket(sandbox):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as canary:
        path = Path(folder) / "canary"
        canary.bind(str(path))
        canary.listen()
        path.chmod(0o777)
        path.parent.chmod(0o755)
        assert sandbox.start().run(str(path)).code == 1
        canary.setblocking(False)
        with pytest.raises(BlockingIOError):
            canary.accept()


def test_a_guest_that_breaks_the_protocol_is_lost(sandbox):
    for script in ("huge frame", "request", "exit 256"):
        box = sandbox.start()
        result = box.run(script)
        assert result.ending == "lost"
        assert "the VM broke the protocol" in result.note
        assert box.run("anything").ending == "lost"
    with pytest.raises(BoxError, match="not asked for"):
        sandbox.start().read("/file", limit=4)


def test_it_never_emulates(tmp_path):
    settings = write_settings(tmp_path, {"vmm": "firecracker", "accel": "tcg"})
    result = glovebox("exec", "--config", settings, "true", env=STAND_IN)
    assert result.code == 125
    assert "firecracker needs KVM" in result.stderr
