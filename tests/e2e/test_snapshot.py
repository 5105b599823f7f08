"""The shared boot snapshot, and frozen boxes."""

import errno
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.boxes import FILE, BoxError, Sandbox, private_cache, vmm_of, write_settings
from support.program import finish, glovebox, start

SMALL = {"memory_mib": 256, "disk_mib": 512}
RANDOM = "head -c 16 /dev/urandom | od -An -tx1"
COUNTER = "i=0; while read line </tmp/ask; do i=$((i + 1)); echo $i >/tmp/answer; done"
COUNT = "echo >/tmp/ask; cat /tmp/answer"


def digests(folder):
    def digest(path):
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return {path.name: digest(path) for path in folder.iterdir()}


def damage_unseen(snapshot):
    memory = snapshot / "memory"
    before = memory.stat()
    os.truncate(memory, 0)
    os.truncate(memory, before.st_size)
    os.utime(memory, ns=(before.st_mtime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("snapshot", [True, False])
def test_clones_have_the_memory_processes_and_disk_and_are_apart(tmp_path, snapshot):
    with Sandbox(tmp_path, SMALL | {"snapshot": snapshot}, env={}) as sandbox:
        box = sandbox.start(sandbox.pack([(FILE, "unread", "from the drive")]), light=False)
        box.sh(f"mkfifo /tmp/ask /tmp/answer; ({COUNTER}) &")
        box.sh("seq 100000 >/big; sync; echo 3 >/proc/sys/vm/drop_caches; echo dirty >/work/new")
        assert box.sh(COUNT) == "1\n"
        frozen = box.freeze()
        assert vmm_of(sandbox.process.pid) is None
        time.sleep(2)

        before = time.time()
        first, second = sandbox.clone(frozen), sandbox.clone(frozen)
        assert first.sh(RANDOM) != second.sh(RANDOM)
        assert before <= float(second.sh("date +%s.%N")) <= time.time() + 0.5
        assert first.sh(f"{COUNT}; {COUNT}") == "2\n3\n"
        first.sh("seq 5 200000 >/big; rm /work/new; sync; echo 3 >/proc/sys/vm/drop_caches")
        assert first.sh("head -1 /big; tail -1 /big") == "5\n200000\n"
        for untouched in (second, sandbox.clone(frozen)):
            seen = untouched.sh(f"{COUNT}; tail -1 /big; cat /work/new /work/unread")
            assert seen == "2\n100000\ndirty\nfrom the drive"

        refused = second.run("curl -s -o /dev/null -w '%{http_code}' http://unlisted.glovebox.test")
        assert (refused.output, refused.decisions) == ("403", 1)
        with pytest.raises(BoxError) as refusal:
            first.freeze()
        assert refusal.value.errno == errno.ENOTSUP


def test_the_shared_snapshot_through_its_life(tmp_path):
    cache = private_cache(tmp_path)
    env = {"GLOVEBOX_CACHE": cache}
    settings = write_settings(tmp_path, SMALL, env={"PRIVATE": "of-one-run"})
    command = ("exec", "--config", settings, "sh", "-c", f"[ ! -e /mark ] && >/mark && {RANDOM}")

    def run():
        result = glovebox(*command, env=env)
        assert result.code == 0, result
        return result

    def memory_time():
        return (snapshot / "memory").stat().st_mtime_ns

    # Four at once on an empty cache.
    results = [finish(process) for process in [start(*command, env=env) for _ in range(4)]]
    assert [result.code for result in results] == [0] * 4, results
    assert len({result.stdout for result in results}) == 4
    (snapshot,) = (cache / "snapshots").iterdir()
    assert not list((cache / "runs").iterdir())
    assert b"of-one-run" not in (snapshot / "memory").read_bytes()

    # It is used again, by a VMM that cannot write to it.
    made, content = memory_time(), digests(snapshot)
    with Sandbox(tmp_path, SMALL, env=env) as sandbox:
        sandbox.start().sh("echo x >/etc/x; sync")
        vmm = f"/proc/{vmm_of(sandbox.process.pid)}/fd"
        held = [f"{vmm}/{fd}" for fd in os.listdir(vmm)]
        shared = [link for link in held if os.readlink(link).startswith(str(snapshot))]
        # Firecracker has a copy of the disk.
        assert {Path(os.readlink(link)).name for link in shared} >= {"memory"}
        assert not any(os.lstat(link).st_mode & 0o200 for link in shared)
    assert (memory_time(), digests(snapshot)) == (made, content)

    # Damage that shows.
    with (snapshot / "memory").open("r+b") as memory:
        memory.seek(16 << 20)
        memory.write(b"\xff" * (32 << 20))
    assert "warning" not in run().stderr
    assert digests(snapshot)["seal"] != content["seal"]

    # Damage that only running it shows.
    made = memory_time()
    damage_unseen(snapshot)
    assert "making a new snapshot" in run().stderr
    assert memory_time() != made

    assert glovebox("image", "prune", env=env).stdout == "freed 0 MiB\n"
    os.utime(snapshot, (0, 0))
    assert glovebox("image", "prune", env=env).stdout != "freed 0 MiB\n"
    assert not snapshot.exists()


def test_the_vmm_that_loads_during_packing_sees_the_whole_drive(tmp_path, repo):
    env = {"GLOVEBOX_CACHE": private_cache(tmp_path)}
    repo.commit({f"{number}/file": f"{number}\n" * 999 for number in range(2000)})
    settings = write_settings(tmp_path, SMALL)
    command = ("exec", "--config", settings, "--repo", repo.path, "tail", "-n1", "1999/file")
    assert glovebox(*command, env=env).stdout == "1999\n"

    process, vmms = start(*command, env=env), set()
    while process.poll() is None:
        with suppress(OSError):
            vmms.add(vmm_of(process.pid))
        time.sleep(0.005)
    assert finish(process).stdout == "1999\n"
    assert len(vmms - {None}) == 1

    (snapshot,) = (env["GLOVEBOX_CACHE"] / "snapshots").iterdir()
    damage_unseen(snapshot)
    result = glovebox(*command, env=env)
    assert result.stdout == "1999\n" and "making a new snapshot" in result.stderr


def test_a_frozen_box_gives_back_its_file_cache(tmp_path):
    # With more than 3 GiB, part of the memory lies above the addresses of devices.
    with Sandbox(tmp_path, {"memory_mib": 3584}) as sandbox:
        box = sandbox.start(light=False)
        box.sh("yes | head -c 8M >/dev/shm/kept; dd if=/dev/zero of=/large bs=1M count=600")
        before = box.sh("cksum /dev/shm/kept")
        frozen = box.freeze()
        descriptors = Path(f"/proc/{sandbox.process.pid}/fd").iterdir()
        held = sum(fd.stat().st_blocks * 512 for fd in descriptors if "memfd" in os.readlink(fd))
        assert 0 < held < 400 << 20
        clone = sandbox.clone(frozen)
        assert clone.sh("cksum /dev/shm/kept") == before
        assert clone.sh("cat /proc/sys/vm/nr_hugepages; stat -c %s /large") == f"0\n{600 << 20}\n"
