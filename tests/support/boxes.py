"""The sandbox's C interface, through tests/box/driver.c, and caches that a test may damage."""

import itertools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

from support.program import BUILD, ON_ARM, cache_folder, environment, finish

FOLDER, FILE, EXECUTABLE, SYMLINK, LATER_FILE = range(5)
# For example {"vmm": "firecracker"}, on a machine that can run it.
CHOSEN = json.loads(os.environ.get("GLOVEBOX_TEST_SANDBOX", "{}"))
QEMU = f"qemu-system-{os.uname().machine}"
QEMU_PACKAGE = "qemu-system-arm" if ON_ARM else "qemu-system-x86"
VMM_PROGRAM = "firecracker" if CHOSEN.get("vmm") == "firecracker" else QEMU

# Prefixes that change what a command sees of the machine.
SAME_MACHINE = (shutil.which("bwrap"), "--die-with-parent", "--dev-bind", "/", "/")
DUMMY_KVM = (*SAME_MACHINE, "--dev", "/dev", "--dev-bind", "/dev/null", "/dev/kvm")


class BoxError(Exception):
    def __init__(self, answer):
        super().__init__(answer["error"])
        self.errno = answer["errno"]


def write_settings(folder, sandbox=None, **other):
    path = Path(folder) / "settings.yml"
    path.write_text(json.dumps({"sandbox": CHOSEN | (sandbox or {}), **other}))
    return path


def emulation(folder):
    """Settings that let an outsider's code, and so a report's, run on a machine without KVM."""
    path = Path(folder) / "emulation.yml"
    path.write_text(json.dumps({"sandbox": CHOSEN or {"accel": "tcg"}}))
    return path


def as_hex(data):
    return (data.encode() if isinstance(data, str) else data).hex()


class Sandbox:
    def __init__(self, folder, sandbox=None, env=None, prefix=(), **settings):
        self.slots = itertools.count()
        self.process = subprocess.Popen(
            [*prefix, BUILD / "box_driver", write_settings(folder, sandbox, **settings)],
            env=environment(env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.result = finish(self.process)
        assert self.result.code == 0, self.result

    def send(self, action, **arguments):
        self.process.stdin.write(json.dumps({"do": action, **arguments}).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, finish(self.process)
        answer = json.loads(line)
        if "error" in answer:
            raise BoxError(answer)
        return SimpleNamespace(**answer)

    def ask(self, action, **arguments):
        self.send(action, **arguments)
        return self.receive()

    def create(self, action, kind, **arguments):
        slot = next(self.slots)
        self.ask(action, **{kind: slot}, **arguments)
        return slot

    def pack(self, entries, **options):
        """`entries` are (kind, path, content)."""
        encoded = [(kind, as_hex(path), as_hex(content)) for kind, path, content in entries]
        return self.create("pack", "drive", entries=encoded, **options)

    def start(self, drive=None, light=True, **options):
        return Box(self, self.create("start", "box", drive=drive, light=light, **options))

    def open_layer(self, key, layers=(), wait=120):
        """The layer, and its note if it is ready."""
        layer = next(self.slots)
        answer = self.ask("open_layer", layer=layer, key=key, layers=layers, wait_ms=wait * 1000)
        return layer, answer.note

    def build_layer(self, key, script, layers=(), drive=None):
        layer, note = self.open_layer(key, layers)
        assert note is None
        box = self.start(drive, light=False, layers=layers)
        box.sh(script)
        box.ask("save_layer", layer=layer, note=f"made for {key}")
        return layer

    def clone(self, frozen):
        return Box(self, self.create("clone", "box", frozen=frozen))

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


class Box:
    def __init__(self, sandbox, slot):
        self.sandbox = sandbox
        self.slot = slot

    def ask(self, action, **arguments):
        return self.sandbox.ask(action, box=self.slot, **arguments)

    def run(self, script, timeout=120, output_max=65536, **options):
        timeout_ms = int(timeout * 1000)
        return self.ask(
            "run", script=script, timeout_ms=timeout_ms, output_max=output_max, **options
        )

    def sh(self, script, **options):
        """The output of a script that must succeed."""
        result = self.run(script, **options)
        assert (result.ending, result.code) == ("exited", 0), result
        return result.output

    def read(self, path, limit=1 << 24):
        """The content, and whether there was more."""
        answer = self.ask("read", path=path, max=limit)
        return bytes.fromhex(answer.content), bool(answer.overflowed)

    def write(self, path, content):
        self.ask("write", path=path, content=as_hex(content))

    def freeze(self):
        return self.sandbox.create("freeze", "frozen", box=self.slot)

    def stop(self):
        self.ask("stop")


def private_cache(folder):
    """A cache with the usual one's images and verdict on KVM, and nothing else."""
    cache = Path(folder) / "cache"
    (cache / "images").mkdir(parents=True)
    for name in ("default", "_kernel", "_modules"):
        record = cache_folder() / "images" / f"{name}.json"
        content = record.with_name(json.loads(record.read_text())["id"] + ".blob")
        shutil.copy(record, cache / "images")
        (cache / "images" / content.name).symlink_to(content)
    if (cache_folder() / "kvm").exists():
        shutil.copytree(cache_folder() / "kvm", cache / "kvm")
    return cache


def each_child(pid):
    """The program's name and the process id of each of a process's children."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rsplit(")", 1)[1].split()[1]) == pid:
                program = stat.with_name("cmdline").read_text().split("\0")[0]
                yield Path(program).name, int(stat.parent.name)
        except OSError:
            continue


def children_of(pid):
    return dict(each_child(pid))


def vmms_of(pid):
    return [child for name, child in each_child(pid) if name in (QEMU, "firecracker")]


def vmm_of(pid):
    return next(reversed(vmms_of(pid)), None)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
