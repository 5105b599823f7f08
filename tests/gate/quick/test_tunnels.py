"""Tunnels, and the company proxy."""

import base64
import contextlib
import ssl
import struct
import time

import pytest

from servers.web import WebServer, proxy_to
from support.gates import ask, outcomes
from support.island import PUBLIC

HOST = "t.example.com"
PASSWORD = "proxy-password-1234"


def sized(data, size=2):
    return len(data).to_bytes(size, "big") + data


def extension(kind, data):
    return struct.pack(">H", kind) + sized(data)


def server_name(*names):
    return extension(0, sized(b"".join(b"\0" + sized(name.encode()) for name in names)))


def client_hello(extensions, record_size=16384):
    body = b"\3\3" + bytes(32) + b"\0" + sized(b"\xc0\x2b") + b"\1\0" + sized(extensions)
    message = b"\1" + sized(body, 3)
    return b"".join(
        b"\x16\3\1" + sized(message[at : at + record_size])
        for at in range(0, len(message), record_size)
    )


def test_a_tunnel_carries_the_servers_own_tls_both_ways(start_gate, world):
    link = start_gate(tunnel=[HOST, PUBLIC]).link()
    connection = link.open_tls(HOST)
    assert connection.getpeercert()["issuer"] == ((("commonName", "Test CA"),),)
    assert ask(connection, "/noise/8", method="PUT", body=world.noise).body == world.noise * 8
    assert world.seen[0].body == world.noise
    (record,) = link.take()
    assert (
        record["requests"] == 1 and record["bytes_up"] > 1 << 20 and record["bytes_down"] > 8 << 20
    )
    assert link.get(PUBLIC).status == 200
    assert link.get(HOST, tls=False).verdict == "host_not_allowed"


def test_nothing_is_forwarded_before_the_whole_client_hello(start_gate, world):
    connection = start_gate(tunnel=[HOST]).link().open(HOST, 443)
    hello = client_hello(extension(21, bytes(3000)) + server_name(HOST.upper()), record_size=100)
    connection.sendall(hello[:-1])
    time.sleep(0.2)
    assert (world.island.asked, world.connections) == ([], 0)
    connection.sendall(hello[-1:])
    assert connection.recv(1) in (b"\x15", b"\x16")
    assert world.connections == 1


def test_a_tunnel_that_may_lead_elsewhere_is_closed(start_gate, world):
    link = start_gate(tunnel=[HOST]).link()
    named = server_name(HOST)
    bad = [
        b"",
        server_name("b.example.com"),
        server_name(HOST + "\0x"),
        server_name(HOST, "b.example.com"),
    ]
    bad += [
        named + server_name("b.example.com"),
        named + extension(0xFE0D, b"x"),
        extension(0xFFCE, b"") + named,
    ]
    for opening in [*map(client_hello, bad), b"\x16 is not enough"]:
        connection = link.open(HOST, 443)
        connection.sendall(opening)
        assert connection.recv(1) == b""
    assert outcomes(link.take()) == {(HOST, 443, "tunnel_not_tls"): len(bad) + 1}
    assert world.connections == 0


def test_a_tunnel_obeys_the_address_rules_and_the_upload_cap(start_gate, world):
    world.island.names["b.example.com"] = ["127.0.0.1"]
    link = start_gate(tunnel=[HOST, "b.example.com"], limits={"bytes_up": 100_000}).link()
    assert link.get("b.example.com").verdict == "address_not_allowed"
    with pytest.raises(OSError):
        link.get(HOST, method="PUT", body=world.noise)
    records = link.take()
    assert (HOST, 443, "limit_exceeded") in outcomes(records)
    assert sum(record["bytes_up"] for record in records) <= 100_000
    assert all(len(seen.body) < 100_000 for seen in world.seen)


def test_a_guest_gets_real_cas_only_for_a_tunnel_and_never_a_key(start_gate, world, tmp_path):
    both = tmp_path / "both.pem"
    both.write_text(world.authority.key.read_text() + world.authority.pem.read_text())
    plain, tunnelling = (
        start_gate({"GLOVEBOX_CA_FILE": both}, **{key: [HOST]}).attach()
        for key in ("allow", "tunnel")
    )
    assert plain.pem.count("BEGIN") == 1
    assert world.authority.pem.read_text() in tunnelling.pem and tunnelling.pem.count("BEGIN") > 10
    assert b"PRIVATE KEY" not in tunnelling.greeting
    with pytest.raises(ssl.SSLCertVerificationError):
        other_run = start_gate(allow=[HOST]).link().open(HOST, 443)
        ssl.create_default_context(cadata=plain.pem).wrap_socket(other_run, server_hostname=HOST)


@pytest.fixture
def proxy(world):
    login = "Basic " + base64.b64encode(f"user:{PASSWORD}".encode()).decode()
    with WebServer(("127.0.0.1", 0), proxy_to(PUBLIC, login)) as server:
        server.url = f"http://user:{PASSWORD}@127.0.0.1:{server.port}"
        yield server


def test_the_policy_comes_first_and_then_the_proxy(start_gate, world, proxy):
    env = {"https_proxy": proxy.url, "HTTP_PROXY": proxy.url, "no_proxy": "direct.example.com"}
    gate = start_gate(
        env, allow=["a.example.com", "direct.example.com", "127.0.0.1"], tunnel=[HOST]
    )
    link = gate.link()
    assert link.get("b.example.com").verdict == "host_not_allowed"
    assert link.get("a.example.com", method="PUT").verdict == "method_not_allowed"
    assert link.get("127.0.0.1").verdict == "address_not_allowed"
    assert proxy.connections == 0

    secure = link.get("a.example.com")
    assert secure.body == b"hello" and "X-From-Proxy" not in secure.headers
    assert link.get("a.example.com", "/x", tls=False).body == b"from the proxy"
    assert link.get(HOST).body == link.get("direct.example.com").body == b"hello"
    assert [seen.path for seen in proxy.seen] == [
        "a.example.com:443",
        "http://a.example.com/x",
        f"{HOST}:443",
    ]
    assert set(world.island.asked) == {"direct.example.com"}
    assert not any("Proxy-Authorization" in seen.headers for seen in world.seen)
    notes = {record["host"]: record["reason"] for record in link.take() if record["allowed"]}
    assert notes == {"a.example.com": "via_proxy", HOST: "via_proxy", "direct.example.com": None}
    for name in ("cmdline", "environ"):
        with contextlib.suppress(PermissionError), open(f"/proc/{gate.pid}/{name}") as file:
            assert PASSWORD not in file.read()


@pytest.mark.parametrize("fault", ["wrong login", "down", "malformed"])
def test_a_failing_proxy_is_never_bypassed_or_quoted(start_gate, world, proxy, fault):
    url = {
        "wrong login": proxy.url.replace("user", "other"),
        "down": f"http://user:{PASSWORD}@127.0.0.1:1",
        "malformed": f"what://user:{PASSWORD}@[",
    }[fault]
    link = start_gate(
        {"https_proxy": url, "http_proxy": url}, allow=["a.example.com"], tunnel=[HOST]
    ).link()
    for answer in (link.get("a.example.com"), link.get("a.example.com", tls=False), link.get(HOST)):
        assert answer.status == 502
        assert PASSWORD.encode() not in answer.body and b"company" not in answer.body
    assert world.connections == 0
