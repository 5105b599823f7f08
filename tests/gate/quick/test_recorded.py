"""A VM that may only repeat recorded requests sends a learned host nothing of its own choosing."""

import contextlib
import re
import uuid

import pytest

from servers.packages import site
from support.gates import Guest, ask, outcomes

HOST, FILES, WRITTEN = "learned.example.com", "files.example.com", "written.example.com"
REFUSED = "url_not_recorded"


@pytest.fixture
def gate(start_gate):
    return start_gate(allow=[WRITTEN], learned=[HOST, FILES])


@pytest.fixture
def serve(world, monkeypatch):
    def serve_with(respond):
        for server in world.servers:
            monkeypatch.setattr(server, "respond", respond)

    return serve_with


def link_with(gate, access):
    link = gate.link()
    link.egress.set_learned(access)
    return link


def test_only_the_very_request_is_repeated(gate, world, serve):
    serve(site({"/a?v=1": b"a"}))
    trusted, change = link_with(gate, "recording"), link_with(gate, "recorded")
    assert change.get(HOST, "/a?v=1").verdict == REFUSED
    assert world.island.asked == []
    link_with(gate, "open").get(HOST, "/by-an-open-vm")
    statuses = [trusted.get(HOST, path).status for path in ("/a?v=1", "/missing")]
    assert [change.get(HOST, path).status for path in ("/a?v=1", "/missing")] == statuses
    assert statuses[1] == 404

    before = len(world.seen)
    others = ("/a", "/a?v=2", "/a?v=1&", "/A?v=1", "/%61?v=1", "/x/../a?v=1", "/by-an-open-vm")
    for path in others:
        assert change.get(HOST, path).verdict == REFUSED, path
    assert change.get(FILES, "/a?v=1").verdict == REFUSED
    assert change.get(HOST, "/a?v=1", tls=False).verdict == REFUSED
    head = ask(change.open_tls(HOST), "/a?v=1", {"Host": HOST}, method="HEAD")
    assert head.verdict == REFUSED
    assert f'network: {{allow: ["{HOST}"]}}'.encode() in change.get(HOST, "/b").body
    assert len(world.seen) == before
    assert (HOST, 443, REFUSED) in outcomes(change.take())
    assert change.get(WRITTEN, "/anything").verdict != REFUSED


def test_only_recorded_headers_go_out_and_in_one_form(gate, world):
    usual = {
        "User-Agent": "tool/1",
        "Accept": "a/b",
        "Accept-Encoding": "gzip",
        "Range": "bytes=1-",
    }
    conditions = dict.fromkeys(("If-None-Match", "If-Modified-Since", "Cache-Control"), "x")
    trusted, change = link_with(gate, "recording"), link_with(gate, "recorded")
    trusted.get(HOST, "/a", headers=usual | conditions)
    trusted.get(HOST, "/b")

    def sent(path, headers):
        assert change.get(HOST, path, headers=headers).status == 200
        return [pair for pair in world.seen[-1].headers.items() if pair != ("Host", HOST)]

    recorded = list(usual.items())
    assert sent("/a", usual | conditions) == recorded
    assert sent("/a", {name.upper(): value for name, value in reversed(recorded)}) == recorded
    assert sent("/a", usual | {"accept": "source"}) == recorded
    assert sent("/b", usual) == sent("/a", usual | {"If-Range": "x"}) == recorded[:-1]
    chosen = dict.fromkeys([*usual, *conditions, "Git-Protocol", "Pragma", "X-Own"], "source")
    assert sent("/a", chosen) == [("User-Agent", "glovebox")]


def test_a_redirect_that_is_new_each_time_is_followed(gate, world, serve):
    def redirect(handler):
        targets = {
            "/release": f"https://{FILES}/hop?signature={uuid.uuid4()}#part",
            "/hop": f"../%7Efile?signature={uuid.uuid4()}",
            "/open": f"https://{FILES}/{handler.path.partition('?')[2]}",
        }
        target = targets.get(handler.path.partition("?")[0])
        handler.reply(b"", 302, {"Location": target}) if target else handler.reply(b"file")

    serve(redirect)
    link_with(gate, "recording").get(HOST, "/release")
    record = gate.downloads()
    change = link_with(gate, "recorded")
    hop = re.search("/hop[^#]*", change.get(HOST, "/release").headers["location"])[0]
    assert change.get(FILES, f"{hop}0").verdict == change.get(HOST, hop).verdict == REFUSED
    file = change.get(FILES, hop).headers["location"].removeprefix("..")
    # However the client spells it, the server gets its own spelling.
    assert change.get(FILES, file.replace("%7Ef", "~%66")).body == b"file"
    assert world.seen[-1].path == file
    assert gate.downloads() == record

    # The guest chose this request, and so the target too.
    assert change.get(WRITTEN, "/open?source").status == 302
    assert change.get(FILES, "/source").verdict == REFUSED


def test_a_record_can_be_stored_and_is_bounded(gate, start_gate):
    link_with(gate, "recording").get(HOST, "/a?token=secret")
    stored = gate.downloads()
    assert stored == sorted(stored) and all(re.fullmatch("[0-9a-f]{32}", item) for item in stored)

    later = start_gate(learned=[HOST])
    change = link_with(later, "recorded")
    assert later.downloads("damaged", "é" * 16) == []
    assert change.get(HOST, "/a?token=secret").verdict == REFUSED
    assert later.downloads(*stored) == stored
    assert change.get(HOST, "/a?token=secret").status == 200

    assert len(later.downloads(*(f"{n:032x}" for n in range(100_001)))) == 100_000
    assert change.get(HOST, "/a?token=secret").status == 200
    later.killed = True  # It has logged that the record is full.


def test_git_repeats_a_clone_but_asks_for_nothing_else(gate, world, serve, tmp_path):
    serve(site({}, tmp_path))
    url = f"https://{HOST}/git/project"
    start = f"cd {tmp_path}; export GIT_SSL_CAINFO=$SSL_CERT_FILE\n"
    egress = gate.attach()
    with contextlib.closing(Guest(tmp_path, egress)) as guest:
        egress.set_learned("recording")
        commit = "git -C project -c user.name=a -c user.email=a@example.com commit -q --allow-empty"
        guest.run("sh", "-ec", f"{start}git init -q project; {commit} -m a; git clone -q {url} a")
        egress.set_learned("recorded")
        script = f"git clone -q {url} b; ! git -C b fetch -q origin {'5' * 40} 2>/dev/null"
        guest.run("sh", "-ec", start + script)
    assert (HOST, 443, REFUSED) in outcomes(egress.take())
    assert not any(b"5" * 40 in seen.body for seen in world.seen)
