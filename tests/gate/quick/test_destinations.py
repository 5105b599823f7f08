"""Names and addresses. Metadata addresses are tested on the policy alone, in tests/unit."""

import pytest

from support.gates import Gate, ask, outcomes, send_command
from support.island import OWN_PUBLIC, PUBLIC


@pytest.mark.parametrize("tls", [False, True])
def test_a_listed_host_answers_and_another_gets_the_reasoned_403(link, world, tls):
    assert link.get("a.example.com", tls=tls).body == b"hello"
    refused = link.get("b.example.com", tls=tls)
    assert (refused.status, refused.verdict) == (403, "host_not_allowed")
    assert b'network: {allow: ["b.example.com"]}' in refused.body
    assert set(world.island.asked) == {"a.example.com"}
    assert world.connections == 1


def test_names_are_judged_as_bytes(start_gate, world):
    link = start_gate(allow=["a.example.com", "*.cdn.example.com"]).link()
    for name in [
        b"a.example.com\0.other.test",
        b"other.test\0.cdn.example.com",
        b"other.test%.cdn.example.com",
        b"x@a.example.com",
        b"x\r\n.cdn.example.com",
        b"a.example.com..",
        b"..cdn.example.com",
        b"[a.example.com]",
        b"a.example.com:80",
        b"x" * 64 + b".cdn.example.com",
        b"x." * 119 + b"x.cdn.example.com"[1:] + b"m",
        b"\xc3\xa9.cdn.example.com",
        b"",
    ]:
        assert ask(link.open(name, 80)).verdict == "host_not_allowed", name
    assert world.island.asked == []
    assert all(record["host"].isprintable() for record in link.take())


def test_one_form_of_a_name_is_matched_resolved_sent_and_logged(link, world):
    assert ask(link.open("A.Example.COM.", 80), headers={"Host": "a.EXAMPLE.com."}).status == 200
    assert set(world.island.asked) == {"a.example.com"}
    assert world.seen[0].headers["Host"] == "a.example.com"
    assert outcomes(link.take()) == {("a.example.com", 80, None): 1}


def test_host_and_port_match_together(start_gate):
    link = start_gate(allow=["a.example.com", "b.example.com:8443"]).link()
    assert link.get("b.example.com", port=8443).status == 200
    assert link.get("b.example.com").verdict == "host_not_allowed"
    assert b'["a.example.com:8443"]' in link.get("a.example.com", port=8443).body


def test_a_wildcard_covers_only_so_many_names_below_its_domain(start_gate, world):
    link = start_gate(
        allow=["*.cdn.example.com", "z.cdn.example.com"], limits={"wildcard_names": 2}
    ).link()
    names = ["cdn", "xcdn", "a.cdn", "b.cdn", "c.cdn", "a.cdn", "z.cdn"]
    verdicts = [link.get(f"{name}.example.com").verdict for name in names]
    assert verdicts == ["host_not_allowed"] * 2 + [200, 200, "limit_exceeded", 200, 200]
    assert "c.cdn.example.com" not in world.island.asked


@pytest.mark.parametrize("entry", ["*", "*.com", "a.*.example.com", "https://example.com", ""])
def test_a_bad_entry_stops_the_run(entry):
    process = Gate(allow=[entry]).process
    assert f'network.allow: "{entry}"' in process.communicate()[1]
    assert process.returncode == 2


def test_no_list_means_no_network(start_gate, world):
    link = start_gate(private=["a.example.com"]).link()
    assert link.get("a.example.com").verdict == "host_not_allowed"
    assert (world.island.asked, world.connections) == ([], 0)


def test_learning_allows_public_downloads_and_private_hosts_and_no_more(start_gate, world):
    world.island.names |= {"corp.example.com": ["127.0.0.1"], "inner.example.com": ["127.0.0.1"]}
    link = start_gate(learning=True, private=["corp.example.com"], tunnel=["t.example.com"]).link()
    hosts = ["a.example.com", "corp.example.com", "inner.example.com", PUBLIC, "missing.test"]
    refused = "address_not_allowed"
    assert [link.get(host).verdict for host in hosts] == [200, 200, refused, refused, 502]
    assert link.get("a.example.com", port=8443).verdict == "host_not_allowed"
    assert link.get("t.example.com", method="PUT", body=b"x").verdict == "method_not_allowed"
    answered = {record["host"] for record in link.take() if record["bytes_down"]}
    assert answered == {"a.example.com", "corp.example.com"}


def test_learning_tries_only_so_many_hosts(start_gate, world):
    link = start_gate(learning=True, limits={"wildcard_names": 2}).link()
    verdicts = [link.get(f"{name}.example.com").verdict for name in "abca"]
    assert verdicts == [200, 200, "limit_exceeded", 200]
    assert "c.example.com" not in world.island.asked


def test_no_search_domain_is_tried(start_gate, world):
    world.island.names["mirror.corp.test"] = [PUBLIC]
    assert start_gate(allow=["mirror"]).link().get("mirror", tls=False).status == 502
    assert set(world.island.asked) == {"mirror"}


def test_a_raw_address_is_judged_whatever_it_claims_to_be(link, world):
    claim = {"Host": "a.example.com"}
    for host in [
        PUBLIC,
        f"::ffff:{PUBLIC}",
        "11.1",
        "184549377",
        "0xb.0.0.1",
        "0xb000001",
        "013.0.0.1",
    ]:
        assert ask(link.open(host, 80), headers=claim).verdict == "address_not_allowed", host
    disguised = link.open_tls(PUBLIC, server_name="a.example.com")
    assert ask(disguised, headers=claim).verdict == "address_not_allowed"
    assert (world.island.asked, world.connections) == ([], 0)


def test_a_listed_address_works_only_as_listed(start_gate):
    link = start_gate(allow=[PUBLIC, "127.0.0.1", "127.0.0.2"], private=["127.0.0.2"]).link()
    assert link.get(PUBLIC).status == 200
    verdicts = [link.get(host, tls=False).verdict for host in ("11.1", "127.0.0.1", "127.0.0.2")]
    assert verdicts == ["address_not_allowed", "address_not_allowed", 200]


@pytest.mark.parametrize("address", ["127.0.0.1", "0.0.0.0", OWN_PUBLIC])
def test_a_name_that_resolves_inward_needs_private(start_gate, world, address):
    world.island.names |= {"a.example.com": [address], "b.example.com": [address]}
    link = start_gate(allow=["a.example.com", "b.example.com"], private=["b.example.com"]).link()
    refused = link.get("a.example.com")
    assert (refused.verdict, world.connections) == ("address_not_allowed", 0)
    assert b'private: ["a.example.com"]' in refused.body
    assert link.get("b.example.com").status == 200


def test_each_address_that_is_tried_is_checked(link, world):
    reached = []
    world.servers[0].respond, usual = (
        lambda h: (reached.append(h.connection.getsockname()[0]), h.reply()),
        world.servers[0].respond,
    )
    world.island.names["a.example.com"] = ["127.0.0.1", PUBLIC, "127.0.0.2"]
    first = link.get("a.example.com", tls=False)
    world.island.names["a.example.com"] = ["127.0.0.1"]
    rebound = link.get("a.example.com", tls=False)
    world.servers[0].respond = usual
    assert (first.status, rebound.verdict, reached) == (200, "address_not_allowed", [PUBLIC])


def test_a_sealed_gate_reaches_only_its_canary(start_gate, world):
    canary = "canary.glovebox.test"
    listed = [canary, "a.example.com", PUBLIC]
    gate = start_gate(allow=listed, private=listed, canary_port=80)
    link = gate.link()
    assert link.get(canary, tls=False).status == 200
    assert [link.get(host).verdict for host in listed] == ["breach"] * 3
    assert [send_command(gate.process, f"verdict {host}") for host in (PUBLIC, OWN_PUBLIC)] == [
        True,
        False,
    ]
    assert (world.island.asked, world.connections) == ([], 1)
