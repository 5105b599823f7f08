"""Debian's dockerd in a real VM. `make test-docker` builds its image and runs this."""

import shutil
from pathlib import Path

import pytest

from support.boxes import Sandbox

SLOW = {"timeout": 900}
START = """set -e
sudo -b dockerd --group runner >/tmp/dockerd.log 2>&1
timeout 300 sh -c 'until docker info; do sleep 1; done' >/dev/null 2>&1 || ! cat /tmp/dockerd.log
cd /tmp/tiny; chmod +x bin/busybox; mkdir site; printf mine >site/index.html
for name in sh httpd wget; do ln -s busybox bin/$name; done
tar -c . | docker import - tiny
"""


@pytest.fixture(scope="module")
def sandbox(lasting_world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docker")
    with Sandbox(
        folder, {"image": "test-docker"}, user="runner", network={"allow": ["a.example.com"]}
    ) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def box(sandbox):
    box = sandbox.start(light=False)
    box.sh("mkdir -p /tmp/tiny/bin")
    box.write("/tmp/tiny/bin/busybox", Path(shutil.which("busybox")).read_bytes())
    box.sh(START, **SLOW)
    box.sh("docker network create pair", **SLOW)
    box.sh("docker run -d --name web --network pair -p 80:80 tiny httpd -f -h /site", **SLOW)
    return box


def test_containers_find_each_other_by_name(box):
    assert box.sh("docker run --rm --network pair tiny wget -qO- http://web/", **SLOW) == "mine"


def test_a_published_port_is_on_the_guests_loopback(box):
    assert box.sh("curl -sS http://localhost/ http://a.example.com/") == "minehello"


@pytest.mark.parametrize("network", ["bridge", "pair", "host"])
def test_a_container_reaches_allowed_hosts_and_no_others(box, world, network):
    script = "wget -qO- http://a.example.com/; wget -qO- http://b.example.com/"
    result = box.run(f"docker run --rm --network {network} tiny sh -c '{script}'", **SLOW)
    assert result.output.startswith("hello") and "host_not_allowed" in result.output, result
    assert set(world.island.asked) == {"a.example.com"}


def test_layers_are_stacked_and_not_copied(box):
    assert box.sh("docker info --format '{{.Driver}}'") == "overlay2\n"


def test_containers_go_on_in_a_clone_of_the_vm(sandbox, box):
    clone = sandbox.clone(box.freeze())
    fetch = "docker run --rm --network pair tiny wget -qO- http://web/ http://a.example.com/"
    assert clone.sh(fetch, **SLOW) == "minehello"
