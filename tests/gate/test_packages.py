"""The script of `packages`, with the default image's apt and a repository that is served here."""

import uuid

import pytest

from servers.apt import LIBRARY, apt_files, use_only
from servers.packages import site
from support.boxes import Sandbox
from support.program import ROOT

MIRROR = "packages.example.com"
SCRIPT = (ROOT / "runner/project/packages.sh").read_text()


@pytest.fixture
def sandbox(world, monkeypatch, tmp_path):
    files = apt_files(tmp_path) | {"/hello": b"hello\n"}
    for server in world.servers:
        monkeypatch.setattr(server, "respond", site(files))
    env = {"GLOVEBOX_CA_FILE": world.authority.pem}
    with Sandbox(tmp_path, env=env, user="runner", network={"allow": [MIRROR]}) as opened:
        yield opened


def install(box, names):
    return box.run(f"set -- {names}\n{SCRIPT}", as_root=True, timeout=600)


def test_a_later_vm_has_the_packages_and_starts_their_service(sandbox):
    layer, _ = sandbox.open_layer(str(uuid.uuid4()))
    box = sandbox.start(light=False)
    box.sh(use_only(f"https://{MIRROR}"), as_root=True)
    installed = install(box, "greetd")
    assert installed.code == 0, installed.output
    box.ask("save_layer", layer=layer, note="")

    box = sandbox.start(layers=[layer])
    assert box.sh("id -un; hello") == "runner\nhello from apt\n"
    assert "libgreet.so.1" in box.sh("ldconfig -p") and box.run(f"test -f {LIBRARY}").code == 0
    started = box.sh("sudo service greetd start; sudo cat /var/lib/greetd/data")
    assert started == "installed\nstarted by greetd\n"
    unwanted = "/usr/share/extra /usr/sbin/policy-rc.d* /var/lib/apt/lists/* /var/cache/apt/*.bin"
    assert box.sh(f"ls -d {unwanted} /var/cache/apt/archives/*.deb 2>/dev/null || true") == ""
    # The package overwrote the CA bundle and changed /etc/hosts.
    assert box.sh(f"grep stale /etc/hosts; curl -sS https://{MIRROR}/hello") == "hello\n"


def test_each_failure_says_what_its_remedy_looks_for(sandbox):
    box = sandbox.start()
    box.sh(use_only(f"http://{MIRROR}"), as_root=True)
    # As a regular expression, the first name would match `greetd`.
    unknown = install(box, "gree.d greeter nothing")
    assert unknown.code != 0
    assert "E: Unable to locate package gree.d\n" in unknown.output
    assert "E: Unable to locate package nothing\n" in unknown.output
    assert "E: Package 'greeter' has no installation candidate\n" in unknown.output

    box.sh(use_only(f"http://{MIRROR}/moved"), as_root=True)
    moved = install(box, "greetd")
    assert moved.code != 0 and "Unable to locate" not in moved.output
    assert moved.output.endswith("the lists of packages could not be downloaded\n")

    box.sh("sudo rm /usr/bin/apt-get")
    without = install(box, "greetd")
    assert (without.code, without.output) == (1, "the image has no apt-get\n")
