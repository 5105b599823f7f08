"""Learned hosts are open only to a VM that was given them, and never get its logins."""

from support.gates import ask, outcomes

LEARNED, WRITTEN = "learned.example.com", "written.example.com"
LOGINS = ("Authorization", "Cookie", "Private-Token", "X-Api-Key", "X-Amz-Security-Token")
NEEDED = {"Accept": "a/b", "Range": "bytes=1-", "Accept-Encoding": "gzip", "User-Agent": "tool"}


def test_each_vm_must_be_given_them(start_gate, world):
    gate = start_gate(allow=[WRITTEN], learned=[LEARNED, WRITTEN])
    steps, model = gate.link(), gate.link()
    steps.egress.set_learned("open")
    for tls in (True, False):
        refused = model.get(LEARNED, "/other-tenant/source", tls=tls)
        assert refused.verdict == "host_only_learned"
        assert f'network: {{allow: ["{LEARNED}"]}}'.encode() in refused.body
    assert world.island.asked == [] and world.connections == 0
    assert model.get(WRITTEN).status == steps.get(LEARNED).status == 200


def test_closing_them_holds_on_a_connection_that_is_open(start_gate, world):
    link = start_gate(learned=[LEARNED]).link()
    link.egress.set_learned("open")
    connection = link.open_tls(LEARNED)
    assert ask(connection, "/1", {"Host": LEARNED}).status == 200
    link.take()
    assert ask(connection, "/2", {"Host": LEARNED}).status == 200
    link.egress.set_learned("closed")
    assert ask(connection, "/3", {"Host": LEARNED}).verdict == "host_only_learned"
    assert [seen.path for seen in world.seen] == ["/1", "/2"]


def test_a_tunnel_does_not_open_plain_http(start_gate, world):
    link = start_gate(tunnel=[LEARNED], learned=[LEARNED]).link()
    assert link.get(LEARNED, tls=False).verdict == "host_only_learned"
    assert world.connections == 0


def test_the_guests_logins_reach_only_written_hosts(start_gate, world):
    link = start_gate(allow=[WRITTEN], learned=[LEARNED, WRITTEN]).link()
    link.egress.set_learned("open")
    headers = dict.fromkeys(LOGINS, "secret") | NEEDED
    for host in (LEARNED, WRITTEN):
        assert link.get(host, headers=headers).status == 200
    learned, written = (dict(seen.headers) for seen in world.seen)
    assert learned == NEEDED | {"Host": LEARNED}
    assert written == headers | {"Host": WRITTEN}

    link.take()
    wants_login = b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n"
    assert link.get(LEARNED, f"/raw/{wants_login.hex()}", headers=headers).status == 401
    assert (LEARNED, 443, "login_dropped") in outcomes(link.take())


def test_the_operators_login_still_goes_to_one(start_gate, world):
    login = {"url": f"https://{LEARNED}/", "env": "LOGIN", "value": "Bearer the-operators-own"}
    link = start_gate(learned=[LEARNED], credentials=[login]).link()
    assert link.get(LEARNED).verdict == "host_only_learned"
    link.egress.set_learned("open")
    assert link.get(LEARNED, headers={"Authorization": "the guest's"}).status == 200
    assert [seen.headers.get_all("Authorization") for seen in world.seen] == [[login["value"]]]
