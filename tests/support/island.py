"""A network namespace with no route out, in which tests start their own DNS and web servers."""

import ctypes
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from support.program import ROOT

# Ordinary addresses to the gate. On the island they are local, and there is nowhere else to go.
PUBLIC = "11.0.0.1"
OWN_PUBLIC = "11.0.1.1"

CLONE_NEWNS = 0x00020000
CLONE_NEWNET = 0x40000000


def island_command(*arguments):
    """Python in new network, mount and process namespaces, for root or an ordinary user."""
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    settings = [f"PYTHONPATH={ROOT / 'tests'}", f"PATH={os.environ['PATH']}:/usr/sbin:/sbin"]
    return [
        "unshare",
        *as_user,
        *namespaces,
        "env",
        *settings,
        sys.executable,
        *map(str, arguments),
    ]


def run_on_island(*arguments, **options):
    return subprocess.run(island_command(*arguments), cwd=ROOT, **options)


def on_island():
    """True for the process that island_command starts, and for its children (pytest's workers)."""
    is_first = os.getpid() == 1 or (os.getppid() == 1 and "PYTEST_XDIST_WORKER" in os.environ)
    return is_first and not Path("/proc/net/route").read_text().splitlines()[1:]


def leave_shared_namespaces():
    """Each of pytest's workers needs ports 53, 80 and 443 and /etc/resolv.conf to itself."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET | CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "unshare")


def cover(path, substitute, text):
    substitute.write_text(text)
    substitute.chmod(0o644)
    subprocess.run(["mount", "--bind", substitute, path], check=True)


class Island:
    """Sets the namespace up. `names` is what its DNS server knows, `asked` what it was asked."""

    def __init__(self, folder):
        assert on_island(), "start this with island_command"
        if os.getpid() != 1:
            leave_shared_namespaces()
        for command in (
            "link set lo up",
            "route add local 11.0.0.0/24 dev lo",
            f"address add {OWN_PUBLIC}/32 dev lo",
        ):
            subprocess.run(["ip", *command.split()], check=True)
        cover(
            "/etc/resolv.conf", folder / "resolv.conf", "nameserver 127.0.0.1\nsearch corp.test\n"
        )
        cover("/etc/hosts", folder / "hosts", "127.0.0.1 localhost\n")
        self.names = {}
        self.asked = []
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 53))
        threading.Thread(target=self.serve, daemon=True).start()

    def addresses_of(self, name):
        """Unless `names` says otherwise, all under example.com is at PUBLIC."""
        return self.names.get(name, [PUBLIC] if name.endswith("example.com") else [])

    def serve(self):
        while True:
            query, asker = self.socket.recvfrom(512)
            labels, at = [], 12
            while query[at]:
                labels.append(query[at + 1 : at + 1 + query[at]].decode("latin-1"))
                at += 1 + query[at]
            name = ".".join(labels)
            self.asked.append(name)
            known = self.addresses_of(name)
            answers = known if query[at + 2] == 1 else []
            head = query[:2] + struct.pack(
                ">5H", 0x8180 if known else 0x8183, 1, len(answers), 0, 0
            )
            records = [
                struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(a) for a in answers
            ]
            self.socket.sendto(head + query[12 : at + 5] + b"".join(records), asker)
