"""The network as a project's own tests see it in a real VM: loopback, ports and bridges."""

import shutil
from pathlib import Path

import pytest

from support.boxes import Sandbox, write_settings
from support.island import PUBLIC
from support.program import glovebox

SERVE = "busybox httpd -h /site -p"
GET = "busybox wget -q -O-"


@pytest.fixture(scope="module")
def sandbox(lasting_world, tmp_path_factory):
    network = {"allow": ["a.example.com", "a.example.com:8443", PUBLIC]}
    env = {"GLOVEBOX_CA_FILE": lasting_world.authority.pem}
    with Sandbox(tmp_path_factory.mktemp("guest"), env=env, network=network) as sandbox:
        yield sandbox


@pytest.fixture
def box(sandbox, world):
    """With busybox, which has the network's tools and starts quickly under emulation."""
    box = sandbox.start(light=False)
    box.write("/usr/bin/busybox", Path(shutil.which("busybox")).read_bytes())
    box.sh("chmod +x /usr/bin/busybox; mkdir /site; printf mine >/site/index.html")
    yield box
    box.stop()


@pytest.mark.parametrize("address", ["127.0.0.1", "0.0.0.0", "[::]"])
def test_a_project_can_listen_on_any_port_while_downloads_work(box, address):
    result = box.run(
        f"set -e; for port in 80 443 8443; do {SERVE} {address}:$port; "
        f"{GET} http://127.0.0.1:$port/; done; {GET} http://app.localhost/; "
        f"{GET} http://a.example.com/ http://{PUBLIC}/; "
        "curl -sS https://a.example.com/ https://a.example.com:8443/"
    )
    assert (result.output, result.code) == ("mine" * 4 + "hello" * 4, 0)


def test_the_guests_own_addresses_never_reach_the_gate(box):
    result = box.run(
        'for host in 127.0.0.1 127.8.8.8 ::1 198.18.0.1; do bash -c ": </dev/tcp/$host/80"; done'
    )
    assert result.output.count("connect: Connection refused") == 4, result
    assert result.decisions == 0


def test_an_ended_download_leaves_its_port_free(box):
    script = """
import socket
with socket.create_connection(("a.example.com", 80)) as download:
    download.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
    print(download.makefile().read()[-5:])
import time; time.sleep(1)
socket.socket().bind(("0.0.0.0", 80))
"""
    assert box.sh(f"python3 -S <<'END'{script}END") == "hello\n"


def test_any_unlisted_port_is_recorded_with_its_remedy(world, tmp_path):
    settings = write_settings(tmp_path, network={"allow": ["a.example.com"]})
    # The last client waits for the server to speak, as a database's does.
    script = (
        f"curl -s https://a.example.com:5000/ http://{PUBLIC}:8081/ http://[2001:db8::1]:81/; "
        "cat </dev/tcp/a.example.com/3306"
    )
    result = glovebox("exec", "--config", settings, "--", "bash", "-c", script, timeout=120)
    assert result.stdout.count("Glovebox refused") == 3, result
    for entry in ("a.example.com:5000", f"{PUBLIC}:8081", "[2001:db8::1]:81", "a.example.com:3306"):
        assert f'{{allow: ["{entry}"]' in result.stderr
    assert (world.island.asked, world.connections) == ([], 0)


def test_containers_on_a_bridge_reach_each_other_the_guest_and_the_gate(box):
    assert "bridge" not in box.sh("cat /proc/modules")
    output = box.sh(f"""set -e
ip() {{ busybox ip "$@"; }}
ip link add br0 type bridge; ip address add 172.17.0.1/16 dev br0; ip link set br0 up
for n in 2 3; do
    busybox unshare -n sleep 600 >/dev/null 2>&1 & pid=$!
    until [ $(readlink /proc/$pid/ns/net) != $(readlink /proc/1/ns/net) ]; do sleep 0.1; done
    inside="busybox nsenter -t $pid -n"
    ip link add host$n type veth; ip link set host$n master br0 up; ip link set veth0 netns $pid
    $inside busybox ip address add 172.17.0.$n/16 dev veth0
    $inside busybox ip link set veth0 up
    $inside busybox ip route add default via 172.17.0.1
    $inside {SERVE} 80
done
{SERVE} 80
{GET} http://172.17.0.2/ http://172.17.0.1/
$inside {GET} http://172.17.0.2/ http://172.17.0.1/ http://a.example.com/
$inside {GET} http://b.example.com/ 2>&1 || true
""")
    assert output.startswith("mine" * 4 + "hello") and "host_not_allowed" in output


def test_every_optional_module_loads_and_another_is_an_error(box):
    names = box.sh("cd /proc/1/cwd/optional-modules; ls *.ko").replace(".ko", "").split()
    assert {"br_netfilter", "nf_tables", "nft_compat", "xt_MASQUERADE", "iptable_nat"} < set(names)
    loaded = box.sh(f"modprobe -a {' '.join(names)} && cut -d' ' -f1 /proc/modules").split()
    assert set(names) < set(loaded)
    assert box.run("modprobe overlay nft-chain-2-nat").code == 0
    missing = box.run("modprobe zfs")
    assert (missing.code, missing.output) == (1, "modprobe: Glovebox's VM has no module zfs\n")


def test_a_wildcard_on_a_public_suffix_is_warned_of_once(world, tmp_path):
    settings = write_settings(tmp_path, network={"allow": ["*.github.io", "*.example.com"]})
    result = glovebox("exec", "--config", settings, "true")
    assert result.code == 0 and result.stderr.count("anyone can register") == 1, result
    assert '"*.github.io"' in result.stderr
