"""`make test-vsock`: end-to-end tests with `vmm: firecracker`, on a machine that has no KVM.

Glovebox starts a stand-in that does nothing. For each one, this boots the kernel, initramfs and
drives of its configuration in QEMU, with vhost-device-vsock, which passes vsock on to Unix sockets
as Firecracker does. So all of our side is real, the guest included. The arguments are pytest's.
"""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from support.boxes import DUMMY_KVM, private_cache, wait_until
from support.program import BUILD

BRIDGE = shutil.which("vhost-device-vsock") or BUILD / "vsock/bin/vhost-device-vsock"


def emulation_arguments():
    """An emulated guest often hangs when it measures the host's time-stamp counter."""
    megahertz = float(re.search(r"cpu MHz\s*: (\S+)", Path("/proc/cpuinfo").read_text())[1])
    return f"mitigations=off no_timer_check tsc=reliable tsc_early_khz={megahertz * 1000:.0f}"


def qemu_command(config, bridge_socket):
    boot, machine = config["boot-source"], config["machine-config"]
    memory = f"{machine['mem_size_mib']}M"
    command = [
        *("qemu-system-x86_64", "-nodefaults", "-no-reboot", "-display", "none"),
        *("-machine", "microvm,rtc=on,memory-backend=ram", "-m", memory),
        *("-object", f"memory-backend-memfd,id=ram,size={memory},share=on"),
        *("-accel", "tcg", "-cpu", "Westmere,check=off", "-smp", str(machine["vcpu_count"])),
        *("-global", "virtio-mmio.force-legacy=false", "-serial", "stdio"),
        *("-kernel", boot["kernel_image_path"], "-initrd", boot["initrd_path"]),
        *("-append", f"{emulation_arguments()} {boot['boot_args']}"),
        *("-chardev", f"socket,id=vsock,path={bridge_socket}"),
        *("-device", "vhost-user-vsock-device,chardev=vsock"),
    ]
    for drive in config["drives"]:
        name, read_only = drive["drive_id"], "on" if drive["is_read_only"] else "off"
        file = f"file,node-name={name},filename={drive['path_on_host']},locking=off"
        command += ["-blockdev", f"{file},read-only={read_only}"]
        command += ["-device", f"virtio-blk-device,drive={name},werror=report"]
    return command


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def boot_for(pid, folder):
    """The VM ends with the stand-in, and the stand-in with the VM."""
    own = Path(f"/proc/{pid}")
    with suppress(FileNotFoundError, ProcessLookupError), ExitStack() as stack:
        ended = os.pidfd_open(pid)
        stack.callback(os.close, ended)
        config_path = (own / "cmdline").read_text().split("\0")[3].replace("/proc/self", str(own))
        config = json.loads(Path(config_path).read_text().replace("/proc/self", str(own)))
        vsock, socket = config["vsock"], folder / f"{pid}.socket"
        bridge = [BRIDGE, f"--socket={socket}", f"--guest-cid={vsock['guest_cid']}"]
        bridge.append(f"--uds-path={own}/cwd/{vsock['uds_path']}")
        with (
            open(own / "fd/1", "r+b") as console,
            running(bridge, stderr=subprocess.DEVNULL) as link,
        ):
            wait_until(lambda: socket.exists() or link.poll() is not None)
            with running(qemu_command(config, socket), stdout=console, stderr=console) as qemu:
                while qemu.poll() is None and not select.select([ended], [], [], 0.05)[0]:
                    pass
                signal.pidfd_send_signal(ended, signal.SIGKILL if qemu.poll() else signal.SIGTERM)


def processes_of(program):
    for cmdline in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if cmdline.read_bytes().startswith(bytes(program) + b"\0"):
                yield int(cmdline.parent.name)


def main(folder):
    # In a folder of this run's own, so that no other process has its name.
    stand_in = Path(shutil.copy(BUILD / "tests/idle", folder / "firecracker"))
    env = os.environ | {
        "PATH": f"{folder}:{os.environ['PATH']}",
        "GLOVEBOX_CACHE": private_cache(folder),
        "GLOVEBOX_TEST_SANDBOX": json.dumps({"vmm": "firecracker"}),
    }
    boots = {}
    with running([*DUMMY_KVM, sys.executable, "-m", "pytest", *sys.argv[1:]], env=env) as tests:
        while tests.poll() is None:
            for pid in set(processes_of(stand_in)) - set(boots):
                boots[pid] = threading.Thread(target=boot_for, args=(pid, folder))
                boots[pid].start()
            time.sleep(0.1)
    for boot in boots.values():
        boot.join()
    print(f"{len(boots)} guests were booted over vsock")
    return tests.returncode or not boots


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
