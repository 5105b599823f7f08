"""These tests run in a network namespace with no route out (support/island.py).

Naming any of them moves the whole pytest process there, so give them a command of their own.
Those in quick/ need no VM.
"""

import contextlib
import os
import random
import sys
import time

import pytest

from servers.web import Authority, WebServer
from support.downloads import MS_VERSIONS, npm_archive
from support.gates import Gate
from support.island import PUBLIC, Island, island_command, on_island

NOISE = random.Random(1).randbytes(1 << 20)


def pytest_configure(config):
    if not on_island() and not hasattr(config, "workerinput"):
        if not all("quick" in path for path in config.args):
            for version in MS_VERSIONS:
                npm_archive("ms", version)
        config.pluginmanager.getplugin("capturemanager").stop_global_capturing()
        sys.stdout.flush()
        command = island_command("-m", "pytest", *config.invocation_params.args)
        os.execvp(command[0], command)


def send_noise(handler, mebibytes):
    handler.reply(headers={"Content-Length": mebibytes << 20})
    for _ in range(mebibytes):
        handler.wfile.write(NOISE)


def respond(handler):
    """`/raw/HEX` is sent as it is and closed, `/noise/N` is N MiB, and `/silence` is no answer."""
    _, kind, *rest = handler.path.split("/")
    if kind == "raw":
        handler.wfile.write(bytes.fromhex(rest[0]))
        handler.close_connection = True
    elif kind == "noise":
        send_noise(handler, int(rest[0]))
    elif kind == "silence":
        time.sleep(5)
    else:
        handler.reply(b"hello")


class World:
    """One site on ports 80, 443 and 8443 of every address, with a private CA."""

    def __init__(self, folder):
        self.island = Island(folder)
        self.noise = NOISE
        names = ["DNS:example.com", "DNS:*.example.com", "DNS:*.cdn.example.com", f"IP:{PUBLIC}"]
        self.authority = Authority(folder / "ca", names)
        self.servers = [
            WebServer(("", port), respond, port != 80 and self.authority)
            for port in (80, 443, 8443)
        ]

    @property
    def seen(self):
        return [request for server in self.servers for request in server.seen]

    @property
    def connections(self):
        return sum(server.connections for server in self.servers)


@pytest.fixture(scope="session")
def lasting_world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def world(lasting_world):
    lasting_world.island.names.clear()
    lasting_world.island.asked.clear()
    for server in lasting_world.servers:
        server.seen.clear()
        server.connections = 0
    return lasting_world


@pytest.fixture
def start_gate(world):
    with contextlib.ExitStack() as stack:

        def start(env=None, **options):
            gate = Gate({"GLOVEBOX_CA_FILE": world.authority.pem} | (env or {}), **options)
            stack.callback(gate.close)
            return gate

        yield start


@pytest.fixture
def link(start_gate):
    return start_gate(allow=["a.example.com"]).link()
