"""Limits, records, hostile framing, and the gate's death."""

import http.client
import socket
import struct
import time
from pathlib import Path

import pytest

from support import gates
from support.gates import ask, frame, outcomes

HOST = "a.example.com"


def eventually(condition):
    deadline = time.monotonic() + gates.PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_requests_are_capped_for_the_whole_run(start_gate):
    gate = start_gate(allow=[HOST], limits={"requests": 2})
    assert [gate.link().get(HOST).verdict for _ in range(3)] == [200, 200, "limit_exceeded"]


def test_urls_and_headers_count_as_bytes_up(start_gate, world):
    link = start_gate(allow=[HOST], limits={"bytes_up": 2500}).link()
    assert link.get(HOST, "/" + "x" * 1000).status == 200
    assert link.get(HOST, headers={"X-Data": "x" * 1000}).status == 200
    assert link.get(HOST, "/" + "x" * 1000).verdict == "limit_exceeded"
    assert len(world.seen) == 2
    assert 2000 < link.take()[0]["bytes_up"] < 2500


def test_a_download_is_cut_at_the_cap(start_gate):
    link = start_gate(allow=[HOST], limits={"bytes_down": 1 << 20}).link()
    with pytest.raises(http.client.IncompleteRead):
        link.get(HOST, "/noise/2", tls=False)
    records = link.take()
    assert (HOST, 80, "limit_exceeded") in outcomes(records)
    assert 0 < records[0]["bytes_down"] <= 1 << 20


def test_a_request_head_is_capped(link):
    def verdict(size):
        fixed = len(f"GET / HTTP/1.1\r\nHost: {HOST}\r\nX: \r\n\r\n")
        return link.get(HOST, tls=False, headers={"X": "x" * (size - fixed)}).verdict

    assert [verdict(size) for size in (32768, 32769, 1 << 20)] == [
        200,
        "limit_exceeded",
        "limit_exceeded",
    ]
    assert link.get(HOST, headers={f"X-{n}": n for n in range(128)}).verdict == "limit_exceeded"


def test_open_streams_are_capped_and_given_back(start_gate):
    link = start_gate(allow=[HOST], limits={"streams": 2}).link()
    held = [link.open(HOST, 80) for _ in range(2)]
    assert [ask(connection, headers={"Host": HOST}).status for connection in held] == [200, 200]
    assert link.get(HOST).verdict == "limit_exceeded"
    held[0].close()
    eventually(lambda: link.get(HOST).status == 200)


def test_silence_on_either_side_has_an_end(start_gate):
    link = start_gate(allow=[HOST], limits={"idle_ms": 1000}).link()
    mute, dribbling = link.open(HOST, 80), link.open(HOST, 80)
    dribbling.sendall(b"GET / HT")
    assert link.get(HOST, "/silence", tls=False).verdict == 504
    assert mute.recv(1) == dribbling.recv(1) == b""


def test_a_connection_that_never_completes_is_a_504(start_gate):
    with socket.create_server(("", 444)):
        link = start_gate(allow=[f"{HOST}:444"], limits={"connect_ms": 200}).link()
        assert link.get(HOST, port=444).verdict == 504


def test_the_log_is_bounded_and_loses_no_count(link):
    for n in range(300):
        with link.open(f"{n}.example.com", 80) as connection:
            ask(connection)
    assert link.get(HOST).status == 200
    counts = outcomes(link.take())
    assert len(counts) == 258
    assert counts["(others)", 0, "host_not_allowed"] == 300 - 256
    assert counts[HOST, 443, None] == 1


def test_each_vm_gets_its_own_decisions_at_once_and_only_once(start_gate):
    gate = start_gate(allow=[HOST])
    first, second = gate.link(), gate.link()
    for _ in range(20):
        first.get(HOST, tls=False)
        second.get("b.example.com", tls=False)
        assert outcomes(first.take()) == {(HOST, 80, None): 1}
        assert outcomes(second.take()) == {("b.example.com", 80, "host_not_allowed"): 1}
    first.get(HOST, tls=False)
    second.get("b.example.com", tls=False)
    first.egress.detach()
    assert list(outcomes(gate.totals()).values()) == [21, 21]
    assert outcomes(second.take()) == {("b.example.com", 80, "host_not_allowed"): 1}


def test_a_detached_vm_leaves_nothing_in_the_gate(start_gate):
    gate = start_gate(allow=[HOST], tunnel=["t.example.com"])
    link = gate.link()
    held = [
        link.open_tls(HOST),
        link.open_tls("t.example.com"),
        link.open(HOST, 80),
        link.open(HOST, 80),
    ]
    for connection, path in zip(held, ("/silence", "/silence", "/noise/64"), strict=False):
        connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    held[2].recv(1)
    link.egress.detach()
    eventually(lambda: len(list(Path(f"/proc/{gate.pid}/task").iterdir())) == 1)


def opening(stream):
    return frame(stream, gates.OPEN, struct.pack(">H", 80) + HOST.encode())


@pytest.mark.parametrize(
    "frames",
    [
        frame(1, 0),
        frame(1, gates.OPEN, b"x"),
        frame(1, gates.OPEN, bytes(258)),
        frame(1, gates.DATA, size=0xFFFFFF),
        frame(1, gates.DATA, bytes(gates.WINDOW_UP + 1)),
        opening(1) * 2,
        opening(1) + frame(1, gates.CREDIT, size=1),
        b"".join(map(opening, range(1025))),
    ],
    ids=["kind", "short", "long", "size", "window", "twice", "credit", "streams"],
)
def test_a_guest_that_breaks_the_framing_loses_only_its_own_network(start_gate, frames):
    gate = start_gate(allow=[HOST])
    hostile, other = gate.attach(), gate.link()
    hostile.socket.settimeout(gates.PATIENCE)
    hostile.socket.sendall(hostile.mark + frames)
    eventually(lambda: ("(egress)", 0, "gate_failed") in outcomes(hostile.take()))
    eventually(lambda: other.get(HOST).status == 200)  # once its streams have been given back


def test_if_the_gate_dies_there_is_no_network_and_the_records_say_so(start_gate, world):
    gate = start_gate(allow=[HOST])
    link = gate.link()
    link.get(HOST)
    link.take()
    gate.kill()
    assert outcomes(link.take()) == {("(gate)", 0, "gate_failed"): 0}
    later = gate.link()
    assert later.egress.socket.recv(1) == b""
    assert outcomes(later.take()) == {("(gate)", 0, "gate_failed"): 0}
    assert outcomes(gate.totals()) == {(HOST, 443, None): 1, ("(gate)", 0, "gate_failed"): 0}


def test_request_bodies_in_memory_are_capped(link):
    head = b"POST /git-upload-pack HTTP/1.1\r\nHost: a.example.com\r\n"
    head += b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    held = [link.open(HOST, 80) for _ in range(17)]
    answers = []
    for connection in held:
        connection.sendall(head % (4 << 20))
        answers.append(connection.recv(12))
    assert answers == [b"HTTP/1.1 100"] * 16 + [b"HTTP/1.1 403"]
    held[0].close()
    eventually(
        lambda: link.get(HOST, "/git-upload-pack", method="POST", body=b"0000").status == 200
    )
