"""Boots again and again while the VMM is stopped and continued, as on an overloaded host.

Each guest must come up, and sleep about as long as it is asked to. Usage: soak_boot.py [BOOTS]
"""

import os
import random
import select
import signal
import sys
import tempfile
import time
from contextlib import suppress

from support.boxes import Sandbox, vmm_of


def boot_under_stalls(sandbox, chance):
    sandbox.send("start", box=0)
    while not select.select([sandbox.process.stdout], [], [], chance.uniform(0.02, 0.15))[0]:
        if vmm := vmm_of(sandbox.process.pid):
            with suppress(ProcessLookupError):
                os.kill(vmm, signal.SIGSTOP)
                time.sleep(chance.uniform(0.05, 0.13))
                os.kill(vmm, signal.SIGCONT)
    sandbox.receive()


def main(boots):
    chance = random.Random(1)
    cold = {"snapshot": False, "accel": "tcg", "memory_mib": 256}
    with tempfile.TemporaryDirectory() as folder, Sandbox(folder, cold) as sandbox:
        for _ in range(boots):
            started = time.monotonic()
            boot_under_stalls(sandbox, chance)
            booted = time.monotonic()
            result = sandbox.ask("run", box=0, script="sleep 1", timeout_ms=20000, output_max=100)
            assert (result.ending, result.code) == ("exited", 0), result
            print(f"booted in {booted - started:.0f} s, slept {time.monotonic() - booted:.1f} s")
            sandbox.ask("stop", box=0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
