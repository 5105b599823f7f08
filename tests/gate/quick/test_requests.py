"""What passes to an allowed host, and what comes back."""

import gzip
import http.client
import subprocess

import pytest

from servers.web import Authority, WebServer
from support.gates import ask, outcomes, packets, read_reply
from support.island import cover

HOST = "a.example.com"
NAMED = {"Host": HOST}


def raw(reply):
    return f"/raw/{reply.hex()}"


def test_no_other_site_can_be_asked_for_through_an_allowed_one(link, world):
    for host in [
        "b.example.com",
        f"{HOST}:8443",
        f"b.example.com@{HOST}",
        f"{HOST}\r\nHost: b.example.com",
        "",
    ]:
        assert link.get(HOST, headers={"Host": host}).verdict == "host_not_allowed", host
    for target in [
        "https://b.example.com/",
        f"https://{HOST}@b.example.com/",
        f"http://{HOST}/",
        "@b.example.com/",
        "*",
    ]:
        assert link.get(HOST, target).verdict == "host_not_allowed", target
    assert world.connections == 0
    assert link.get(HOST, f"https://{HOST}:443/x?y").status == 200
    assert ask(link.open_tls(HOST, server_name="b.example.com"), "/x/../%2f", NAMED).status == 200
    assert [(seen.headers["Host"], seen.path) for seen in world.seen] == [
        (HOST, "/x?y"),
        (HOST, "/x/../%2f"),
    ]


def test_only_downloads_pass(link, world):
    attempts = [
        {"method": method}
        for method in ("PUT", "POST", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "get")
    ]
    attempts += [
        {"body": b"source"},
        {"method": "HEAD", "body": b"source"},
        {"method": "PUT", "body": bytes(3 << 20)},
    ]
    attempts += [
        {"headers": {name: "PUT"}}
        for name in ("Upgrade", "X-HTTP-Method-Override", "X_HTTP_Method")
    ]
    attempts += [{"headers": {"Transfer-Encoding": "chunked"}}]
    attempts += [
        {"method": "POST", "body": b"source", "path": path}
        for path in (
            "/r/git-receive-pack",
            "/up?/git-upload-pack",
            "/up;/git-upload-pack",
            "/up%3f/git-upload-pack",
            "/xgit-upload-pack",
        )
    ]
    for attempt in attempts:
        assert link.get(HOST, **attempt).verdict == "method_not_allowed", str(attempt)[:200]
    assert world.connections == 0
    assert outcomes(link.take()) == {(HOST, 443, "method_not_allowed"): len(attempts)}
    head = link.get(HOST, method="HEAD")
    assert (head.status, head.headers["Content-Length"], head.body) == (200, "5", b"")


def test_a_git_fetch_may_post_up_to_its_cap(link, world):
    path, cap = "/my%20repo.git/git-upload-pack", 4 << 20
    want = f"want {'a' * 40}"
    small = packets(want, b"0000", "done")
    large = packets(*[want] * ((cap - 13) // 50), b"0000", "done")
    assert link.get(HOST, path, method="POST", body=large).status == 200
    assert link.get(HOST, path, method="POST", body=bytes(cap + 1)).verdict == "limit_exceeded"
    connection = link.open_tls(HOST)
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\n".encode()
        + b"Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n"
    )
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(b"2\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (small[:2], len(small) - 2, small[2:]))
    assert read_reply(connection).status == 200
    assert [seen.body for seen in world.seen] == [large, small]
    assert world.seen[1].headers["Content-Type"] == "application/x-git-upload-pack-request"


def test_every_request_on_a_connection_is_judged(link, world):
    connection = link.open(HOST, 80)
    connection.sendall(
        b"".join(
            b"%s HTTP/1.1\r\nHost: a.example.com\r\n\r\n" % line
            for line in (b"GET /1", b"GET /2", b"PUT /3", b"GET /4")
        )
    )
    replies = connection.makefile("rb").read()
    assert (replies.count(b" 200 OK"), replies.count(b"x-deny-reason: method_not_allowed")) == (
        2,
        1,
    )
    assert ([seen.path for seen in world.seen], world.connections) == (["/1", "/2"], 1)


def test_headers_for_one_hop_go_no_further(link, world):
    dropped = {
        "Connection": "X-Hop",
        "X-Hop": "1",
        "Keep-Alive": "1",
        "TE": "trailers",
        "Proxy-Authorization": "x",
        "X-Forwarded-Host": "b.example.com",
    }
    kept = {"Authorization": "Bearer x", "Range": "bytes=0-1", "X-Empty": ""}
    reply = b"HTTP/1.1 403 No\r\nX-Deny-Reason: forged\r\nConnection: x-hop\r\n"
    reply += b"X-Hop: 1\r\nProxy-Status: x\r\n"
    reply += b"Set-Cookie: a\r\nSet-Cookie: b\r\nX-Empty:\r\nContent-Length: 0\r\n\r\n"
    answer = link.get(HOST, raw(reply), headers=dropped | kept)
    assert dict(world.seen[0].headers) == {"Host": HOST} | kept
    assert answer.status == 403
    assert answer.getheaders() == [
        ("Set-Cookie", "a"),
        ("Set-Cookie", "b"),
        ("X-Empty", ""),
        ("Content-Length", "0"),
    ]


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"SSH-2.0-x\r\n\r\n",
        b"GET / HTTP/9.9\r\n\r\n",
        b"GET /\x01 HTTP/1.0\r\n\r\n",
        b"GET / HTTP/1.0\r\nA: \x01\r\n\r\n",
    ],
)
def test_what_is_not_http_gets_a_400(link, world, request_bytes):
    connection = link.open(HOST, 80)
    connection.sendall(request_bytes)
    assert (read_reply(connection).status, world.connections) == (400, 0)


def test_a_redirect_is_left_to_the_client(link, world):
    answer = link.get(
        HOST, raw(b"HTTP/1.1 302 Found\r\nLocation: https://b.example.com/\r\n\r\n"), tls=False
    )
    assert (answer.status, answer.headers["Location"]) == (302, "https://b.example.com/")
    assert len(world.seen) == 1


def test_bodies_arrive_unchanged_in_every_framing(link):
    packed = gzip.compress(b"text")
    cases = {
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + packed: packed,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"2\r\nab\r\n1\r\nc\r\n0\r\nTrailer: x\r\n\r\n": b"abc",
        b"HTTP/1.1 103 Early\r\nLink: x\r\n\r\n"
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok": b"ok",
        b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n": b"",
        b"HTTP/1.1 204 No Content\r\n\r\n": b"",
        b"HTTP/1.0 200 OK\r\n\r\n": b"",
    }
    connection = link.open(HOST, 80)
    for reply, body in cases.items():
        assert ask(connection, raw(reply), NAMED).body == body
    connection.sendall(f"GET {raw(next(iter(cases)))} HTTP/1.0\r\n\r\n".encode())
    assert connection.makefile("rb").read().endswith(b"\r\n\r\n" + packed)


@pytest.mark.parametrize(
    "rest", [b"Content-Length: 9\r\n\r\nab", b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"]
)
def test_a_cut_download_does_not_look_complete(link, rest):
    with pytest.raises(http.client.IncompleteRead):
        link.get(HOST, raw(b"HTTP/1.1 200 OK\r\n" + rest), tls=False)


def test_a_server_that_fails_is_a_502_and_never_a_403(start_gate, world, tmp_path):
    link = start_gate(
        allow=[f"{HOST}:81", f"{HOST}:444", HOST, "a.b.example.com", "unknown.test"]
    ).link()
    stranger = Authority(tmp_path, [f"DNS:{HOST}"])
    with WebServer(("", 444), lambda handler: handler.reply(), stranger) as impostor:
        for host, port in [
            (HOST, 444),
            ("a.b.example.com", 443),
            (HOST, 81),
            ("unknown.test", 443),
        ]:
            assert link.get(host, port=port).verdict == 502
    assert impostor.seen + world.seen == []
    assert {(record["allowed"], record["reason"]) for record in link.take()} == {
        (True, "upstream_failed")
    }
    for reply in (b"", b"nonsense\r\n\r\n", b"HTTP/1.1 101 Switching\r\n\r\n"):
        assert link.get(HOST, raw(reply)).verdict == 502


def test_a_private_ca_is_trusted_only_when_it_is_named(start_gate):
    link = start_gate({"GLOVEBOX_CA_FILE": ""}, allow=[HOST]).link()
    answer = link.get(HOST)
    assert answer.status == 502 and b"certificate" in answer.body


def test_the_systems_cas_are_trusted(start_gate, world, tmp_path):
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    cover(bundle, tmp_path / "bundle", world.authority.pem.read_text())
    try:
        assert start_gate({"GLOVEBOX_CA_FILE": ""}, allow=[HOST]).link().get(HOST).status == 200
    finally:
        subprocess.run(["umount", "--lazy", bundle], check=True)
