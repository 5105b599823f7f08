"""Commands, files and drives in a real VM, and guests that misbehave by accident."""

import errno
import hashlib
import os
import random
import signal

import pytest

from support.boxes import EXECUTABLE, FILE, FOLDER, LATER_FILE, SYMLINK, BoxError, Sandbox, vmm_of

ODD_NAME = b"odd \xff\xfe\n[*]\\ \xc3\xa9"
DEEP_PATH = "/".join(["d" * 255] * 12)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    small = {"memory_mib": 256, "disk_mib": 32}
    with Sandbox(tmp_path_factory.mktemp("box"), small) as opened:
        yield opened


@pytest.fixture
def box(sandbox):
    sandbox.slots = iter(range(16))
    before = sandbox.descriptors()
    started = sandbox.start()
    yield started
    started.stop()
    assert sandbox.descriptors() == before
    assert vmm_of(sandbox.process.pid) is None


def test_commands(box):
    result = box.run("echo 1; echo 2 >&2; echo 3; printf '\\377\\0'; exit 7")
    assert (result.ending, result.code, result.note) == ("exited", 7, None)
    assert result.output == "1\n2\n3\n\ufffd\ufffd"
    assert box.run("kill -SEGV $$").code == 128 + signal.SIGSEGV
    assert box.run("no-such-program").code == 127
    assert box.sh("id -u; pwd; read line || echo no input", folder="/etc") == "0\n/etc\nno input\n"
    assert box.sh("ls /proc/$$/fd; ls /sys/class/net").split() == ["0", "1", "2", "lo"]
    assert "cannot enter /nowhere" in box.run("true", folder="/nowhere").output
    assert box.sh("echo to a device >/dev/stdout; getent hosts glovebox >/dev/null")
    box.sh("unshare -Ur true")

    limit = 120 * 1024 - len("/bin/sh -c ") - 1
    box.sh("#" * limit)
    with pytest.raises(BoxError) as refusal:
        box.run("#" * (limit + 1))
    assert refusal.value.errno == errno.E2BIG


def test_background_processes_live_on_and_are_reaped(box):
    box.sh("(while :; do echo chatter; echo >>/tmp/beats; sleep 0.1; done) & sleep 0.01 &")
    box.sh("until [ $(wc -l </tmp/beats) -gt 5 ]; do sleep 0.1; done 2>/dev/null", timeout=60)
    assert box.sh("echo mine") == "mine\n"
    assert "Z" not in box.sh("ps -o stat= --ppid 1")


def test_a_time_out_ends_all_that_the_command_started_and_nothing_else(box):
    box.sh("sleep 999 &")
    result = box.run("setsid sleep 888 & echo started; trap '' TERM; sleep 777", timeout=3)
    assert (result.ending, result.output) == ("timed out", "started\n")
    assert box.sh("ps -o args= -C sleep") == "sleep 999\n"


def test_a_flood_keeps_its_start_and_end(box):
    output = box.sh("echo first; head -c 5000000 /dev/zero | tr '\\0' x; echo last", output_max=100)
    assert output == f"first\n{'x' * 44}\n[... 4999911 bytes left out ...]\n{'x' * 45}last\n"
    endless = box.run("yes", timeout=1, output_max=100)
    assert endless.ending == "timed out"
    assert len(endless.output) < 200


def test_the_agent_outlives_accidents(box):
    result = box.run("tail /dev/zero")
    assert result.code == 128 + signal.SIGKILL
    assert "ran out of memory" in result.note

    assert "disk is full" in box.run("cat /dev/zero >/tmp/filler").note
    with pytest.raises(BoxError, match="No space left"):
        box.write("/tmp/more", "x" * 1_000_000)
    assert box.run("rm /tmp/filler /tmp/more").note is None

    box.run("sleep 999 & kill -9 -1; kill -9 1; kill -STOP 1; kill -TERM 1; kill -SEGV 1")
    assert box.run("ps -C sleep").code == 1

    box.sh("rm /dev/null /bin/sh")
    result = box.run("true")
    assert result.code == 127
    assert result.output == "glovebox: cannot run /bin/sh: No such file or directory\n"


def test_a_fork_bomb_is_ended(box):
    bomb = box.run("bomb() { bomb | bomb & }; bomb 2>/dev/null; sleep 999", timeout=4)
    assert bomb.ending in ("timed out", "exited")
    assert int(box.sh("ps -e -o comm= | grep -c '^sh$'")) <= 1

    # The limit is lowered from inside, as an emulated guest takes long to reach the real one.
    group = "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
    result = box.run(f"cat {group}/pids.max; echo 20 >{group}/pids.max; while :; do sleep 9 & done")
    assert result.output.startswith("1024\n")
    assert "limit of 1024 processes" in result.note
    assert box.run("ps -C sleep").code == 1


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ("echo c >/proc/sysrq-trigger", "Kernel panic - not syncing: sysrq triggered crash"),
        ("echo b >/proc/sysrq-trigger", "the VM crashed or shut down"),
    ],
)
def test_a_crash_loses_the_box(box, script, note):
    result = box.run(f"{script}; sleep 99")
    assert result.ending == "lost"
    assert note in result.note
    assert box.run("true").ending == "lost"
    with pytest.raises(BoxError, match="crashed"):
        box.read("/etc/hosts")


def test_a_killed_vmm_loses_the_box(box):
    os.kill(vmm_of(box.sandbox.process.pid), signal.SIGKILL)
    result = box.run("true")
    assert result.ending == "lost"
    assert "was ended by signal 9" in result.note


def test_cancellation_ends_a_command_and_a_start(box):
    with pytest.raises(BoxError) as stopped:
        box.run("sleep 999", timeout=999, cancel_after_ms=100)
    assert stopped.value.errno == errno.ECANCELED
    for light, delay in ((True, 0), (True, 20), (False, 20)):
        with pytest.raises(BoxError) as stopped:
            box.sandbox.start(light=light, cancel_after_ms=delay)
        assert stopped.value.errno == errno.ECANCELED


def test_files(box):
    content = random.Random(1).randbytes(1_000_000)
    box.write("/new/deep/file", content)
    assert box.sh("sha256sum </new/deep/file").startswith(hashlib.sha256(content).hexdigest())
    assert box.read("/new/deep/file", len(content)) == (content, False)
    assert box.read("/new/deep/file", len(content) - 1) == (content[:-1], True)

    box.sh("chmod 750 /new/deep/file; mkfifo /new/fifo")
    box.write("/new/deep/file", "")
    assert box.sh("stat -c '%a %s' /new/deep/file") == "750 0\n"
    for path, reason in {
        "/new/fifo": "not a regular file",
        "/dev/zero": "not a regular file",
        "/new": "is a folder",
        "new": "not an absolute path",
    }.items():
        with pytest.raises(BoxError, match=reason):
            box.read(path)
        with pytest.raises(BoxError, match=reason):
            box.write(path, "x")
    with pytest.raises(BoxError, match="No such file"):
        box.read("/missing")


def test_a_drive_holds_any_name_and_is_writable_only_through_the_overlay(sandbox):
    drive = sandbox.pack(
        [
            (FILE, b"a/" + ODD_NAME, b"\0\xff"),
            (EXECUTABLE, "a/implied/run", "#!/bin/sh\necho ran"),
            (FOLDER, "empty", ""),
            (SYMLINK, "link", "/etc/" + "t" * 200),
            (SYMLINK, "unusable", ""),
            (FILE, "-nothing", ""),
            (LATER_FILE, "later", ""),
            (FILE, DEEP_PATH, "deep"),
        ]
    )
    box = sandbox.start(drive)
    assert box.sh("a/implied/run; readlink link", folder="/work") == f"ran\n/etc/{'t' * 200}\n"
    listed = box.sh("stat -c '%A %u %g' . a/implied empty unusable ./-nothing", folder="/work")
    assert listed == "drwxr-xr-x 0 0\n" * 3 + "-rw-r--r-- 0 0\n" * 2
    assert box.sh("stat -c %Y /work/-nothing /work/later") == "946684800\n946684802\n"
    dumped = box.sh("(printf %s odd*; cat odd*) | od -An -tx1", folder="/work/a")
    assert bytes.fromhex(dumped) == ODD_NAME + b"\0\xff"
    assert box.read(f"/work/{DEEP_PATH}") == (b"deep", False)
    box.sh("perl -e 'rename q(a), q(b) or die' && rm link && echo >/etc/new", folder="/work")
    assert box.run("echo x >/dev/vda").code != 0
    assert box.run("echo x >/dev/vdb").code != 0
    box.stop()

    fresh = sandbox.start(drive)
    fresh.sh("[ -d /work/a ] && [ -L /work/link ] && [ ! -e /etc/new ]")
    fresh.stop()


def test_a_wide_folder_and_an_empty_drive(sandbox):
    sandbox.slots = iter(range(16))
    names = [f"wide/{i:04}/file" if i % 2 else f"wide/{i:04}" for i in range(5000)]
    box = sandbox.start(sandbox.pack([(FILE, name, name) for name in ["a", *names, "z"]]))
    script = "ls; ls -U wide | wc -l; mv wide moved; cat moved/0000 moved/2049/file moved/4998"
    listed = box.sh(script, folder="/work")
    assert listed == "a\nwide\nz\n5000\nwide/0000wide/2049/filewide/4998"
    box.stop()

    box = sandbox.start(sandbox.pack([]))
    assert box.sh("ls -A /work") == ""
    box.stop()


@pytest.mark.parametrize("path", ["", "/abs", "a/../b", "./a", "a//b", "a/", "n" * 256])
def test_a_drive_refuses_a_bad_path(tmp_path, path):
    with Sandbox(tmp_path) as own, pytest.raises(BoxError, match=r"relative path|too long"):
        own.pack([(FILE, path, "")])
