"""On a bare runner, the first tool result comes five times sooner than with the first release.

That release compiles and builds an image. It is spared installing its packages, and the bundle is
downloaded over loopback.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from servers.models import ModelServer, call, script
from servers.releases import Releases
from support import roots
from support.hosted import hosted_pull
from support.program import ROOT
from support.repos import Repo

RELEASED = "ef5162e"
TARGET = 5


def seconds_to_first_result(action, folder, variables):
    arrivals = []

    def second_turn(request):
        arrivals.append(time.perf_counter())
        assert "42" in request.results[0], request.results
        return call("finish", summary="Done.")

    model = script(call("run", command="echo $((6 * 7))"), second_turn)
    with hosted_pull(Repo(folder / "repo"), folder) as pr, ModelServer(model) as server:
        env = pr.pull_event().env | pr.env | server.env | variables
        # Emulation is named, so that neither waits for a KVM that does not work.
        env |= {"PATH": "/usr/bin:/bin", "HOME": folder, "INPUT_CONFIG": "sandbox: {accel: tcg}"}
        start = time.perf_counter()
        subprocess.run(["bash", action / "action/run"], env=env, check=True)
    return arrivals[0] - start


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    with Releases(scratch, ROOT) as releases:
        releases.publish(roots.archive().name, roots.archive().read_bytes())
        mirror = {
            "GLOVEBOX_BUNDLE_URL": releases.mirror,
            "GLOVEBOX_CA_FILE": releases.authority.pem,
        }
        now = seconds_to_first_result(ROOT, scratch / "now", mirror)
    (scratch / "action").mkdir()
    source = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASED])
    subprocess.run(["tar", "-C", scratch / "action", "-x"], input=source, check=True)
    before = seconds_to_first_result(scratch / "action", scratch / "before", {})
print(f"{RELEASED} {before:.0f} s, the bundle {now:.1f} s: {before / now:.1f} times sooner")
sys.exit(0 if before / now >= TARGET else 1)
