"""The guest's resolver and relay against the real gate, with real clients and no VM."""

import hashlib
import subprocess
import sys

import pytest

from support.gates import Guest, outcomes
from support.island import PUBLIC

CURL = ["curl", "--silent", "--show-error"]


@pytest.fixture
def gate(start_gate):
    return start_gate(allow=["a.example.com", "a.example.com:8443"])


@pytest.fixture
def start_guest(tmp_path):
    guests = []
    yield lambda *egresses: guests.append(Guest(tmp_path, *egresses)) or guests[-1]
    guests[0].close()


def test_clients_need_no_setting(gate, start_guest, world):
    egress = gate.attach()
    guest = start_guest(egress)
    assert guest.run(*CURL, "http://a.example.com", "https://a.example.com:8443") == b"hellohello"
    for url in ("https://b.example.com", f"https://{PUBLIC}", "http://[2001:db8::1]"):
        assert b"Glovebox refused" in guest.run(*CURL, url)
    assert set(outcomes(egress.take())) == {
        ("a.example.com", 80, None),
        ("a.example.com", 8443, None),
        ("b.example.com", 443, "host_not_allowed"),
        (PUBLIC, 443, "address_not_allowed"),
        ("2001:db8::1", 80, "address_not_allowed"),
    }
    assert set(world.island.asked) == {"a.example.com"}


def test_a_client_that_uploads_before_it_reads_still_gets_its_refusal(gate, start_guest):
    script = """
import http.client
connection = http.client.HTTPSConnection("a.example.com")
connection.request("PUT", "/", bytes(30 << 20))
print(connection.getresponse().headers["x-deny-reason"])
"""
    assert start_guest(gate.attach()).run(sys.executable, "-c", script) == b"method_not_allowed\n"


def test_a_stalled_download_holds_little_and_blocks_none_of_many(gate, start_guest, world):
    guest = start_guest(gate.attach())
    stalled = guest.start(*CURL, "https://a.example.com/noise/128", stdout=subprocess.PIPE)
    digest = hashlib.sha256(stalled.stdout.read(1 << 20))
    script = """
import socket
# More than the relay takes at once, so some wait their turn.
all = [socket.create_connection(("a.example.com", 80)) for _ in range(600)]
for one in all:
    one.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
print(sum(one.makefile("rb").read().endswith(b"hello") and not one.close() for one in all))
"""
    assert guest.run(sys.executable, "-c", script) == b"600\n"
    assert gate.totals()[0]["bytes_down"] < 32 << 20
    digest.update(stalled.communicate()[0])
    assert digest.digest() == hashlib.sha256(world.noise * 128).digest()


def test_a_guest_resumes_on_a_new_stream_whatever_was_left_in_the_old(gate, start_guest):
    before, after = gate.attach(), gate.attach()
    guest = start_guest(before, after)
    cut = guest.start(*CURL, "https://a.example.com/noise/128", stdout=subprocess.PIPE)
    cut.stdout.read(1)
    after.socket.sendall(before.mark + b"\0\0\0\1\2\0\xff\xffhalf a frame" + after.mark[:9])
    guest.attach(after)
    assert guest.run(*CURL, "https://a.example.com") == b"hello"
    cut.communicate()
    assert cut.returncode != 0
    assert outcomes(after.take()) == {("a.example.com", 443, None): 1}


def test_without_a_gate_connections_fail_at_once(gate, start_guest):
    guest = start_guest(gate.attach())
    assert guest.run(*CURL, "http://a.example.com") == b"hello"
    gate.kill()
    assert guest.run(*CURL, "http://a.example.com").startswith(b"curl: (5")
