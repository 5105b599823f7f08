"""conda-forge's package managers, which know nothing of the image's CA store, trust the gate.

`make test-package-managers` installs them and runs this. They are too slow under emulation, so they
run on this machine, as an ordinary user, behind the guest's relay and with a real VM's variables.
Each asks a server that has nothing: its request arrives only if it accepted the run's CA.
"""

import os
import subprocess
from pathlib import Path

import pytest

from support.gates import Guest
from support.program import glovebox

TOOLS = Path(os.environ["GLOVEBOX_TEST_TOOLS"])
URL = "https://a.example.com"
RATTLER = f"""import asyncio, rattler
asyncio.run(rattler.solve(["{URL}/channel"], ["x"]))"""
PYPROJECT = f"""[tool.poetry]
package-mode = false
dependencies = {{python = "*", x = "*"}}
source = [{{name = "test", url = "{URL}/simple"}}]"""
MIRROR = f"<mirror><id>test</id><mirrorOf>*</mirrorOf><url>{URL}/maven</url></mirror>"
GRADLE = f"""repositories {{ maven {{ url = '{URL}/maven' }} }}
configurations {{ wanted }}
dependencies {{ wanted 'x:x:1' }}
configurations.wanted.resolve()"""

# Each client's command, and the files that it reads.
CLIENTS = {
    "curl": (f"curl {URL}", {}),
    "git": (f"git clone {URL}/x", {}),
    "pip": (f"pip download --retries 0 --index-url {URL}/simple x", {}),
    "uv": (f"uv pip install --target . --index-url {URL}/simple x", {}),
    "poetry": ("poetry lock", {"pyproject.toml": PYPROJECT}),
    "rattler": ("python solve.py", {"solve.py": RATTLER}),
    "npm": (f"npm view --fetch-retries 0 --registry {URL} x", {}),
    "pnpm": (f"pnpm add --fetch-retries 0 --registry {URL} x", {"package.json": "{}"}),
    "yarn": (
        f"YARN_NPM_REGISTRY_SERVER={URL} YARN_REGISTRY={URL} yarn add x",
        {"package.json": "{}", "yarn.lock": ""},
    ),
    "go": (f"GOPROXY={URL} go mod download example.com/x@v1.0.0", {}),
    "cargo": (f"cargo install --index sparse+{URL}/index/ x", {}),
    "maven": (
        "mvn -B -s settings.xml x:x:1:x",
        {"settings.xml": f"<settings><mirrors>{MIRROR}</mirrors></settings>"},
    ),
    # The setting makes it start a second JVM, which must inherit the trust store.
    "gradle": (
        "gradle --no-daemon -g .gradle help",
        {"build.gradle": GRADLE, "gradle.properties": "org.gradle.jvmargs=-Xmx600m"},
    ),
    "bundler": ("bundle lock", {"Gemfile": f"source '{URL}'\ngem 'x'"}),
}


@pytest.fixture(scope="module")
def trust_variables(lasting_world):
    """Those of a real VM that name a file in /etc/ssl."""
    return [line for line in glovebox("exec", "env").stdout.splitlines() if "/etc/ssl/" in line]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_trusts_the_gate(start_gate, world, trust_variables, tmp_path, client):
    command, files = CLIENTS[client]
    egress = start_gate(allow=["a.example.com"]).attach()
    guest = Guest(tmp_path, egress)
    ssl, home = tmp_path / "ssl", tmp_path / "home"
    (ssl / "certs").mkdir(parents=True)
    (ssl / "certs/ca-certificates.crt").write_text(egress.pem)
    (ssl / "glovebox.jks").write_bytes(egress.java_store)
    home.mkdir()
    home.chmod(0o777)
    for name, text in files.items():
        (home / name).write_text(text)
        (home / name).chmod(0o666)
    # An ordinary user cannot enter pytest's folder, so its home is mounted elsewhere.
    enter = (
        'mount --bind "$1" /etc/ssl && mount --bind "$2" /mnt && cd /mnt && shift 2 && exec "$@"'
    )
    as_user = (
        [] if os.geteuid() else ["setpriv", "--reuid", "1001", "--regid", "1001", "--clear-groups"]
    )
    variables = [f"PATH={TOOLS}/bin:/usr/bin:/bin", "HOME=/mnt", "LANG=C.UTF-8", *trust_variables]
    process = guest.start(
        *("sh", "-c", enter, "sh", ssl, home, *as_user, "env", "-i", *variables),
        *("timeout", "240", "sh", "-c", command),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    output = process.communicate()[0]
    guest.close()
    assert world.servers[1].seen, output
