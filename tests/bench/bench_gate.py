"""The gate and the guest's relay without a VM, beside curl alone on the same TLS server."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from servers.web import Authority, WebServer
from support.gates import Gate, Guest
from support.island import Island, on_island, run_on_island

HOST = "packages.example.com"
BLOCK = os.urandom(1 << 20)
ROUNDS = 5
STREAMS = 200
CURL = ["curl", "--silent", "--show-error", "--fail"]
ALL_OPEN = threading.Barrier(STREAMS, timeout=60)


def respond(handler):
    if handler.path.startswith("/together"):
        ALL_OPEN.wait()
        return handler.reply(BLOCK)
    handler.reply(headers={"Content-Length": 1 << 30})
    for _ in range(1024):
        handler.wfile.write(BLOCK)


def download_seconds(start, *options):
    began = time.perf_counter()
    command = [*CURL, *options, "-o", os.devnull, "-w", "%{size_download}", f"https://{HOST}/big"]
    assert start(command).communicate()[0] == str(1 << 30).encode()
    return time.perf_counter() - began


def count_complete_streams(guest):
    """The server answers none until all are open, and one more download is stalled throughout."""
    stalled = guest.start(*CURL, f"https://{HOST}/big", stdout=subprocess.PIPE)
    stalled.stdout.read(1)
    together = ["--parallel", "--parallel-immediate", "--parallel-max", str(STREAMS)]
    sizes = guest.run(
        *CURL,
        *together,
        "-o",
        os.devnull,
        "-w",
        "%{size_download}\n",
        f"https://{HOST}/together[1-{STREAMS}]",
    )
    stalled.kill()
    stalled.communicate()
    return sizes.split().count(str(len(BLOCK)).encode())


def measure(folder, stack):
    Island(folder)
    authority = Authority(folder, [f"DNS:{HOST}"])
    stack.enter_context(WebServer(("", 443), respond, authority))
    gate = stack.enter_context(
        contextlib.closing(Gate({"GLOVEBOX_CA_FILE": authority.pem}, allow=[HOST]))
    )
    guest = stack.enter_context(contextlib.closing(Guest(folder, gate.attach())))

    direct, gated = [], []
    for _ in range(ROUNDS):
        direct.append(
            download_seconds(
                lambda command: subprocess.Popen(command, stdout=subprocess.PIPE),
                "--cacert",
                authority.pem,
            )
        )
        gated.append(
            download_seconds(lambda command: guest.start(*command, stdout=subprocess.PIPE))
        )
    direct, gated = statistics.median(direct), statistics.median(gated)
    peak_mib = gate.peak_memory() / (1 << 20)
    complete = count_complete_streams(guest)

    print(f"1 GiB, median of {ROUNDS}: direct {direct:.2f} s, through the gate {gated:.2f} s")
    print(f"speed: {direct / gated:.2f} of direct (target: 0.50 or more)")
    print(f"the gate's peak memory: {peak_mib:.1f} MiB (target: under 32)")
    print(f"streams complete beside a stalled one: {complete} of {STREAMS} (target: all)")
    print(f"the gate's peak memory with those: {gate.peak_memory() / (1 << 20):.1f} MiB")
    return direct / gated >= 0.5 and peak_mib < 32 and complete == STREAMS


if __name__ == "__main__":
    if not on_island():
        sys.exit(run_on_island(__file__).returncode)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as cleanups:
        met = measure(Path(name), cleanups)
    sys.exit(0 if met else 1)
