"""Runs a command where KVM works: on this machine if it can, or else in the lab.

QEMU's emulator implements AMD's virtualization, so an emulated x86-64 machine can be a KVM host.
The lab is such a machine, with a Debian kernel and no network card. It sees this machine's /usr
and /etc, the checkout and the build read-only, so it runs the very programs that were built here.
The command runs as an ordinary user, whose cache starts with the default image. Only
$LAB_OUTPUT, which is build/lab/output here, outlives it. The lab shows function, not speed.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lab import kernel
from support import downloads
from support.boxes import private_cache, write_settings
from support.program import BUILD, ON_ARM, ROOT, glovebox

LAB = BUILD / "lab"
OUTPUT = LAB / "output"
USER = os.getuid() or 1000
KVM_GROUP = 36  # also in init
MEMORY_MIB = 8192
DISK = "32G"
# The lab's clock runs at a quarter of the speed. At full speed, a busy host would leave a guest's
# guest no time between its timer interrupts, and every time-out would pass. QEMU's own -icount
# cannot serve, because it makes the emulator repeat interrupts.
SLOW_CLOCK = ("faketime", "-m", "-f", "+0 x0.25")
# With a thread for each processor, races in the emulator crash the lab's kernel. See README.md.
ONE_THREAD = "tcg,thread=single"
KERNEL_ARGUMENTS = (
    "console=ttyS0 loglevel=3 panic=-1 mitigations=off cryptomgr.notests nowatchdog edd=off "
    "norandmaps no_timer_check tsc=reliable"
)

# Landlock knows a file by its inode, which 9p keeps only with a cache.
BORROWED = "ro,cache=loose"
SHARES = {"/usr": BORROWED, "/etc": BORROWED, str(ROOT): BORROWED, str(BUILD): BORROWED}
SHARES[str(OUTPUT)] = "rw"


def kvm_works_here():
    with tempfile.TemporaryDirectory() as folder:
        settings = write_settings(folder, {"vmm": "qemu", "accel": "auto"})
        result = glovebox("exec", "--config", settings, "true")
    if result.code:
        raise SystemExit(f"Glovebox cannot start a VM at all: {result}")
    return "using software emulation" not in result.stderr


def command_script(command):
    env = {
        "PATH": "/lab/bin:/usr/bin:/usr/sbin",
        "HOME": "/home/lab",
        "LANG": "C.UTF-8",
        "PYTHONPATH": ROOT / "tests",
        "GLOVEBOX_BUILD": BUILD,
        "LAB_OUTPUT": OUTPUT,
    }
    as_user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={KVM_GROUP}"]
    line = [*as_user, "env", "-i", *(f"{name}={value}" for name, value in env.items()), *command]
    return (
        f"cd {shlex.quote(str(ROOT))}\n"
        'echo "lab: Linux $(uname -r)"\n'
        f"{shlex.join(line)} </dev/null 2>&1 | cat\n"
    )


def make_disk(disk, root, command):
    for name in ("dev", "proc", "sys", "tmp", "run", "var", "lab/bin", "home/lab/.cache"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    (root / "lab/passwd").write_text(
        f"root:x:0:0::/:/bin/sh\nlab:x:{USER}:{USER}::/home/lab:/bin/sh\n"
    )
    (root / "lab/group").write_text(f"root:x:0:\nkvm:x:{KVM_GROUP}:lab\nlab:x:{USER}:\n")
    recorded = ["sh", "-c", '"$@"; echo $? >"$LAB_OUTPUT/exit-code"', "sh", *command]
    (root / "lab/command").write_text(command_script(recorded) + "exec busybox reboot -f\n")
    if firecracker := shutil.which("firecracker"):
        shutil.copy(firecracker, root / "lab/bin")

    cache = root / "home/lab/.cache"
    shutil.copytree(private_cache(root.parent) / "images", cache / "glovebox/images")
    (cache / "glovebox").chmod(0o700)
    if downloads.FOLDER.exists():
        shutil.copytree(downloads.FOLDER, cache / downloads.FOLDER.name)
    mke2fs = shutil.which("mke2fs", path="/usr/sbin:/sbin")
    subprocess.run(
        [mke2fs, "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, disk, DISK], check=True
    )


def make_initramfs(archive, root, modules):
    shutil.copytree(modules, root / "modules")
    shutil.copy(shutil.which("busybox"), root)
    shutil.copy(Path(__file__).with_name("init"), root)
    (root / "user").write_text(f"{USER}:{USER}")
    (root / "shares").write_text(
        "".join(f"share{i} {options} {path}\n" for i, (path, options) in enumerate(SHARES.items()))
    )
    with archive.open("wb") as out:
        subprocess.run(
            "find . | busybox cpio -o -H newc", shell=True, cwd=root, stdout=out, check=True
        )


def qemu_command(vmlinuz, scratch, cpus):
    command = [
        *SLOW_CLOCK,
        *("qemu-system-x86_64", "-nodefaults", "-no-reboot", "-display", "none", "-nic", "none"),
        *("-machine", "q35", "-accel", ONE_THREAD, "-cpu", "EPYC,+svm,+npt,check=off"),
        *("-m", str(MEMORY_MIB), "-smp", str(cpus), "-serial", "stdio"),
        *("-kernel", vmlinuz, "-initrd", scratch / "initramfs", "-append", KERNEL_ARGUMENTS),
        *("-drive", f"file={scratch / 'disk'},format=raw,if=virtio,cache=unsafe"),
    ]
    for i, (path, options) in enumerate(SHARES.items()):
        share = f"local,path={path},mount_tag=share{i},security_model=none,multidevs=remap"
        command += ["-virtfs", share + (",readonly=on" if options == BORROWED else "")]
    return command


def run_in_lab(command, release, cpus):
    if ON_ARM:
        raise SystemExit("KVM does not work here, and the lab needs an x86-64 machine")
    kernel_folder = LAB / f"debian-{release}"
    kernel.fetch(release, kernel_folder)
    exit_code = OUTPUT / "exit-code"
    exit_code.unlink(missing_ok=True)
    OUTPUT.chmod(0o777)
    with tempfile.TemporaryDirectory(dir=LAB) as folder:
        scratch = Path(folder)
        make_disk(scratch / "disk", scratch / "root", command)
        make_initramfs(scratch / "initramfs", scratch / "first", kernel_folder / "modules")
        qemu = qemu_command(kernel_folder / "vmlinuz", scratch, cpus)
        subprocess.run(qemu, stdin=subprocess.DEVNULL, check=True)
    if not exit_code.exists():
        raise SystemExit("the lab stopped before its command ended")
    return int(exit_code.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debian", choices=kernel.SUITES, help="use the lab, with this kernel")
    parser.add_argument("--cpus", type=int, default=1, help="the lab's processors")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    if not options.debian and kvm_works_here():
        print("lab: not needed, as KVM works here", flush=True)
        return subprocess.call(options.command, env=os.environ | {"LAB_OUTPUT": str(OUTPUT)})
    return run_in_lab(options.command, options.debian or "12", options.cpus)


if __name__ == "__main__":
    sys.exit(main())
