"""The gate records each download that failed, whatever the guest's program makes of it."""

import contextlib
import http.client
import time

import pytest

from support.gates import Guest, outcomes

HOST = "a.example.com"


def notes(link):
    return {reason for _, _, reason in outcomes(link.take())} - {None}


@pytest.mark.parametrize(
    "reply, expected",
    [
        *(
            (b"HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n" % status, {"server_error"})
            for status in (408, 429, 500, 503)
        ),
        (b"HTTP/1.1 404 X\r\nContent-Length: 0\r\n\r\n", set()),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", {"upstream_failed"}),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", {"upstream_failed"}),
        (b"", {"upstream_failed"}),
    ],
)
def test_a_reply(link, reply, expected):
    with contextlib.suppress(http.client.HTTPException, OSError):
        link.get(HOST, f"/raw/{reply.hex()}")
    assert notes(link) == expected


def test_a_guest_that_gives_up_on_a_silent_server(start_gate, tmp_path):
    egress = start_gate(allow=[HOST]).attach()
    with contextlib.closing(Guest(tmp_path, egress)) as guest:
        assert b"(28)" in guest.run("curl", "-sS", "--max-time", "3", f"https://{HOST}/silence")
        deadline = time.monotonic() + 30
        while not (found := notes(egress)) and time.monotonic() < deadline:
            time.sleep(0.05)
    assert found == {"upstream_failed"}
