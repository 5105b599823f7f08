"""A network namespace with no route out, in which tests start their own DNS and web servers."""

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


def run_on_island(*arguments, **options):
    """Runs Python in new network, mount and process namespaces, for root or an ordinary user."""
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    inherited = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    return subprocess.run(
        ["unshare", *as_user, *namespaces, sys.executable, *map(str, arguments)],
        cwd=ROOT,
        env=inherited | {"PYTHONPATH": str(ROOT / "tests"), "PATH": path},
        **options,
    )


def on_island():
    return os.getpid() == 1 and not Path("/proc/net/route").read_text().splitlines()[1:]


def cover(path, substitute, text):
    substitute.write_text(text)
    substitute.chmod(0o644)
    subprocess.run(["mount", "--bind", substitute, path], check=True)


class Island:
    """Sets the namespace up. `names` is what its DNS server knows, `asked` what it was asked."""

    def __init__(self, folder):
        assert on_island(), "start these through tests/e2e/test_gate.py"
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
