"""Only a well-formed fetch is posted to git-upload-pack, and all that git itself sends is one."""

import contextlib
import gzip

import pytest

from servers.packages import site
from support.gates import Guest, outcomes, packets
from support.repos import Repo

HOST = "a.example.com"
ID = "1f" * 20
FLUSH, DELIMITER = b"0000", b"0001"
FETCH = packets(f"want {ID} ofs-delta agent=git/2", FLUSH, f"have {ID}", "done")
GZIP = {"Content-Encoding": "gzip"}


def post(link, body, headers=None):
    return link.get(HOST, "/r/git-upload-pack", method="POST", body=body, headers=headers).verdict


def test_anything_else_is_refused(link, world):
    bodies = [
        b"",
        b"source",
        b"0003",
        b"+00a" + FETCH,
        FETCH[:-1],
        FETCH + b"source",
        FETCH + FETCH,
        FLUSH * 2,
        packets("source", FLUSH),
        packets(f"want {ID}"),
        packets(f"want {ID}", FLUSH, f"have {ID}"),
        packets(f"want {ID}0", FLUSH, "done"),
        packets(f"want {ID} {'x' * 1024}", FLUSH, "done"),
        packets(f"want {ID}", f"want {ID} source", FLUSH, "done"),
        packets(f"want {ID}", FLUSH, f"have {ID}\0source", "done"),
        packets(f"want {ID}", "deepen source", FLUSH, "done"),
        packets(f"{ID} {ID} refs/heads/pushed", FLUSH) + b"PACK",
        packets("command=push", FLUSH),
        packets("command=fetch", "server-option=source", FLUSH),
        packets("command=fetch", DELIMITER, "done"),
        packets("command=ls-refs", DELIMITER, "ref-prefix some source", FLUSH),
        packets("command=ls-refs", DELIMITER, "ref-prefix two\nlines", FLUSH),
    ]
    for body in bodies:
        assert post(link, body) == post(link, gzip.compress(body), GZIP) == "method_not_allowed", (
            body
        )
    packed = gzip.compress(FETCH)
    for body in (FETCH, packed[:-1], packed + b"source", packed * 2):
        assert post(link, body, GZIP) == "method_not_allowed", body
    assert post(link, gzip.compress(bytes(5 << 20)), GZIP) == "limit_exceeded"
    assert world.connections == 0


def test_nothing_travels_in_the_compression(link, world):
    packed = gzip.compress(FETCH)
    with_file_name = packed[:3] + b"\x08" + packed[4:10] + b"source\0" + packed[10:]
    assert post(link, with_file_name, GZIP) == 200
    (seen,) = world.seen
    assert (seen.body, seen.headers["Content-Encoding"]) == (FETCH, None)


@pytest.mark.parametrize("version, object_format", [(0, "sha1"), (1, "sha256"), (2, "sha1")])
def test_real_git(start_gate, world, monkeypatch, tmp_path, version, object_format):
    repo = Repo(tmp_path / "served")
    repo.git("init", "-q", "--bare", f"--object-format={object_format}", tmp_path / "project")
    project = tmp_path / "project"
    for setting in ("uploadpack.allowFilter", "transfer.advertiseSID"):
        repo.git("-C", project, "config", setting, "true")
    for server in world.servers:
        monkeypatch.setattr(server, "respond", site({}, tmp_path))
    # git compresses a request of more than 1 KiB, and streams one that outgrows http.postBuffer.
    history = "".join(
        f"commit refs/heads/main\ncommitter a <a@example.com> {10**9 + n} +0000\ndata 0\n"
        f"M 644 inline file\ndata <<E\n{n}\nE\nreset refs/tags/é{n}\nfrom refs/heads/main\n"
        for n in range(1500)
    )
    (tmp_path / "history").write_text(history)
    script = f"""
        cd {tmp_path}; export GIT_SSL_CAINFO=$SSL_CERT_FILE GIT_TRACE_CURL={tmp_path}/trace
        git -C project fast-import --quiet <history
        git -C project symbolic-ref HEAD refs/heads/main
        url=https://{HOST}/git/project
        git() {{ command git -c protocol.version={version} -c transfer.advertiseSID=true "$@"; }}
        git ls-remote $url main >/dev/null
        git clone -q $url whole
        git -c http.postBuffer=65536 clone -q --mirror $url streamed
        git clone -q --filter=blob:limit=1k --no-checkout $url partial
        git clone -q --shallow-since=@{10**9 + 1490} $url recent
        git -C project tag old main~9; git clone -q --shallow-exclude=old $url excluded
        git clone -q --depth 1 --no-tags $url shallow
        git -C shallow fetch -q --deepen 2
        git -C shallow fetch -q --unshallow
        git init -q --object-format={object_format} unrelated
        head -n 700 history | sed 's/^committer a/committer b/; s/tags.é/tags\\/b/' |
            git -C unrelated fast-import --quiet
        git -C unrelated fetch -q $url main 2>/dev/null
        git -C shallow rev-list --count HEAD; cat whole/file
    """
    egress = start_gate(learned=[HOST]).attach()
    egress.set_learned("open")
    with contextlib.closing(Guest(tmp_path, egress)) as guest:
        assert guest.run("sh", "-ec", script) == b"1500\n1499\n"
    assert set(outcomes(egress.take())) == {(HOST, 443, None)}
    trace = (tmp_path / "trace").read_text(errors="replace")
    assert "Send header: Content-Encoding: gzip" in trace
    assert "Send header: Transfer-Encoding: chunked" in trace
    assert any(b"command=fetch" in seen.body for seen in world.seen) == (version == 2)
