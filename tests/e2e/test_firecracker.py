"""Firecracker's configuration, transport and jail, against a stand-in that also plays the guest."""

import errno
import json
import socket
import tempfile
from pathlib import Path

import pytest

from support.boxes import DUMMY_KVM, FILE, BoxError, Sandbox, write_settings
from support.program import BUILD, glovebox

STAND_IN = {"PATH": BUILD / "tests/stand-in"}


@pytest.fixture
def sandbox(tmp_path):
    chosen = {"vmm": "firecracker", "cpus": 3, "memory_mib": 512}
    with Sandbox(tmp_path, chosen, env=STAND_IN, prefix=DUMMY_KVM) as opened:
        yield opened


def test_the_configuration(sandbox):
    box = sandbox.start(sandbox.pack([(FILE, "a", "b")]))
    config = json.loads(box.sh("configuration"))
    # Firecracker ignores an unknown key here, and takes a drive as writable unless told.
    assert set(config) == {"boot-source", "drives", "machine-config", "vsock"}
    assert set(config["boot-source"]) == {"kernel_image_path", "initrd_path", "boot_args"}
    assert config["boot-source"]["boot_args"].endswith(" reboot=k vsock")
    assert config["machine-config"] == {"vcpu_count": 3, "mem_size_mib": 512}
    assert config["vsock"] == {"guest_cid": 3, "uds_path": "vsock"}
    keys = {"drive_id", "path_on_host", "is_root_device", "is_read_only"}
    assert all(set(drive) == keys and not drive["is_root_device"] for drive in config["drives"])
    assert [drive["is_read_only"] for drive in config["drives"]] == [True, True, False] + [True] * 8

    with pytest.raises(BoxError) as refusal:
        box.freeze()
    assert refusal.value.errno == errno.ENOTSUP


def test_unix_sockets_end_with_the_boot(sandbox):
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
