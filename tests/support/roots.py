"""Machines that lack our packages: a folder as the root, and an ordinary user in it."""

import os
import shutil
import subprocess
from pathlib import Path

from support.program import BUILD

TREE = BUILD / "bundle/glovebox"
USER = 4242
HOME = "/home/user"


def archive():
    (only,) = BUILD.glob("glovebox-*.tar.gz")
    return only


def linked_copy(folder):
    """Its files are the tree's own, so replace one to change it."""
    return Path(shutil.copytree(TREE, folder, copy_function=link_or_copy))


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def runner_system():
    """A minimal Debian 11 with curl, made once. It has glibc 2.31, and Ubuntu 22.04 has 2.35."""
    folder = BUILD / "debian-11"
    if not folder.exists():
        partial = Path(f"{folder}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        command = ["mmdebstrap", "--quiet", "--variant=essential", "--include=curl", "bullseye"]
        subprocess.run([*command, partial], check=True)
        (partial / "etc/hosts").write_text("127.0.0.1 localhost\n")
        partial.rename(folder)
    return folder


def enter(home, system=None, mounts=None):
    """A command prefix. The root has only `system`'s files, /proc, a /dev without KVM, `home` and
    `mounts`, which maps read-only folders to their places."""
    home.mkdir(exist_ok=True)
    command = [shutil.which("bwrap"), "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    for name in ("usr", "etc", "bin", "sbin", "lib", "lib64") if system else ():
        if (system / name).exists():
            command += ["--ro-bind", system / name, f"/{name}"]
    if system:
        command += ["--perms", "1777", "--tmpfs", "/tmp"]
    for folder, place in (mounts or {}).items():
        command += ["--perms", "755", "--dir", Path(place).parent, "--ro-bind", folder, place]
    command += ["--perms", "755", "--dir", "/home", "--bind", home, HOME, "--chdir", HOME]
    command += ["--setenv", "HOME", HOME, "--setenv", "PATH", "/usr/bin:/bin"]
    command += ["--unsetenv", "GLOVEBOX_CACHE", "--unsetenv", "XDG_CACHE_HOME"]
    return (*command, "--unshare-user", "--disable-userns", "--uid", str(USER), "--gid", str(USER))
