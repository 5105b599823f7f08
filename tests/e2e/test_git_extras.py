"""The limits on submodules and Git LFS content, and where the token goes. Previews need no VM."""

import hashlib
import itertools
import json

from servers.git_host import LOGIN, GitHost
from servers.web import Authority, WebServer
from support.boxes import write_settings
from support.program import glovebox
from support.repos import Repo

MIB = 2**20


def caveats(host, folder, private=(), **git):
    arguments = ["--repo", host.address("app"), "--head", "change", "--format", "json"]
    arguments += [
        "--preview",
        "--config",
        write_settings(folder, git=git, network={"private": private}),
    ]
    result = glovebox("review", *arguments, env=host.env | {"GLOVEBOX_CACHE": folder / "cache"})
    return " ".join(result.json["caveats"])


def pin(parent, child, urls):
    """Commits one submodule for each path in `urls`, all at the child's head."""
    for path, url in urls.items():
        (parent.path / path).mkdir()
        parent.git("config", "-f", ".gitmodules", f"submodule.{path}.path", path)
        parent.git("config", "-f", ".gitmodules", f"submodule.{path}.url", url)
        entry = f"160000,{child.git('rev-parse', 'HEAD')},{path}"
        parent.git("update-index", "--add", "--cacheinfo", entry)
    parent.commit({})
    return parent


def propose(repo):
    repo.change({}, {"a.c": "int a;\n"}).git("checkout", "-q", "main")
    return repo


def library(folder):
    repo = Repo(folder)
    repo.commit({"lib.c": "int lib;\n"})
    return repo


def pointer(name, size):
    oid = hashlib.sha256(name.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n"


def test_a_submodule_on_another_server_gets_no_token(repo, tmp_path):
    lib = library(tmp_path / "lib")
    authority = Authority(tmp_path / "ca", ["IP:127.0.0.1"])
    with (
        GitHost({"app": repo, "lib": lib}) as host,
        GitHost({"lib": lib}, authority=authority) as other,
    ):
        propose(pin(repo, lib, {"near": "../lib.git", "far": other.address("lib")}))
        host.env["GLOVEBOX_CA_FILE"] = authority.pem
        text = caveats(host, tmp_path, [other.url.removeprefix("https://")], submodules=True)
    assert "far was not fetched" in text and "401" in text and "near" not in text
    assert other.served and all(item.authorization is None for item in other.served)
    assert {item.authorization for item in host.served if "lib" in item.path} == {LOGIN}


def test_auto_fetches_the_submodules_that_need_no_token(repo, tmp_path):
    lib = library(tmp_path / "lib")
    authority = Authority(tmp_path / "ca", ["IP:127.0.0.1"])
    with (
        GitHost({"app": repo, "lib": lib}) as host,
        GitHost({"lib": lib}, authority=authority, public=True) as other,
    ):
        propose(pin(repo, lib, {"closed": "../lib.git", "open": other.address("lib")}))
        env = host.env | {"GLOVEBOX_CA_FILE": authority.pem, "GLOVEBOX_CACHE": tmp_path / "cache"}
        network = {"private": [other.url.removeprefix("https://")]}

        def preview(**settings):
            arguments = ["--repo", host.address("app"), "--head", "change", "--format", "json"]
            config = write_settings(tmp_path, auto=True, **settings)
            report = glovebox("review", *arguments, "--preview", "--config", config, env=env).json
            assert "ubmodule" not in " ".join(report["caveats"])
            return " ".join(report["notes"]), report["config"]["git"]["submodules"]

        notes, fetched = preview(network=network, git={"submodules": False})
        assert "Submodules are not fetched" in notes and not fetched
        notes, fetched = preview()
        assert "has no public address" in notes and not fetched and not other.served
        notes, fetched = preview(network=network)
    assert "closed was not fetched" in notes and "open was not" not in notes and fetched
    asked = [item for item in host.served + other.served if "lib" in item.path]
    assert {item.authorization for item in asked} == {None}


def test_another_server_needs_a_public_address(repo, tmp_path):
    lib = library(tmp_path / "lib")
    authority = Authority(tmp_path / "ca", ["IP:127.0.0.1", "DNS:localhost"])
    repo.commit({"big": pointer("big", 3), ".gitattributes": "big filter=lfs\n"})
    with (
        GitHost({"app": repo, "lib": lib}) as host,
        WebServer(("127.0.0.1", 0), lambda handler: handler.reply(b"big"), authority) as other,
    ):
        names = ("127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]")
        urls = {f"far{n}": f"https://{name}:{other.port}/lib" for n, name in enumerate(names)}
        propose(pin(repo, lib, urls | {"near": "../lib.git"}))
        action = {"download": {"href": f"https://localhost:{other.port}/big"}}
        batch = {"objects": [{"oid": hashlib.sha256(b"big").hexdigest(), "actions": action}]}
        host.replacements["/app.git/info/lfs/objects/batch"] = lambda: [json.dumps(batch).encode()]
        host.env["GLOVEBOX_CA_FILE"] = authority.pem
        text = caveats(host, tmp_path, submodules=True, lfs=True)
        assert text.count("has no public address") == len(names) + 1 and "near" not in text
        assert other.connections == 0
        assert "LFS" not in caveats(host, tmp_path, [f"localhost:{other.port}"], lfs=True)
        assert [seen.path for seen in other.seen] == ["/big"]


def test_submodules_are_limited_in_number_and_depth(repo, tmp_path):
    chain = [library(tmp_path / "level4")]
    for level in (3, 2, 1):
        chain.append(
            pin(Repo(tmp_path / f"level{level}"), chain[-1], {"in": f"../level{level + 1}.git"})
        )
    pin(repo, chain[-1], {"deep": "../level1.git"})
    propose(pin(repo, chain[0], {f"many{n:02}": "../missing.git" for n in range(70)}))
    with GitHost({"app": repo} | {item.path.name: item for item in chain}) as host:
        text = caveats(host, tmp_path, submodules=True)
    assert "deep/in/in/in was not fetched: the limit is 64 submodules, nested 3 deep" in text
    assert "many60 was not fetched: the limit is 64" in text
    assert not any("level4" in item.path for item in host.served)


def test_a_submodule_that_never_ends_stops_at_the_limit_for_all(repo, tmp_path):
    lib = library(tmp_path / "lib")
    propose(pin(repo, lib, {"first": "../lib.git", "second": "../lib.git"}))
    with GitHost({"app": repo, "lib": lib}) as host:
        host.replacements["/lib.git/git-upload-pack"] = lambda: itertools.repeat(bytes(MIB), 3000)
        text = caveats(host, tmp_path, submodules=True)
    assert "first was not fetched" in text and "second was not fetched" in text
    assert 2040 * MIB < sum(item.size for item in host.served) < 2200 * MIB


def test_lfs_content_past_a_limit_is_not_asked_for(repo, tmp_path):
    sizes = {"huge": 4000 * MIB} | {f"part{n}": 200 * MIB + n for n in range(12)}
    repo.commit({name: pointer(name, size) for name, size in sizes.items()})
    with GitHost({"app": propose(repo)}) as host:
        text = caveats(host, tmp_path, lfs=True)
    assert "3 Git LFS files stayed a pointer" in text
    assert sorted(host.lfs_sizes_asked) == [200 * MIB + n for n in range(10)]


def test_lfs_content_longer_than_its_pointer_is_cut_off(repo, tmp_path):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"a.bin": "small\n"})
    oid = hashlib.sha256(b"small\n").hexdigest()
    with GitHost({"app": propose(repo)}) as host:
        host.replacements[f"/app.git/content/{oid}"] = lambda: itertools.repeat(bytes(MIB), 1000)
        text = caveats(host, tmp_path, lfs=True)
    assert "Git LFS files stayed pointers" in text
    assert sum(item.size for item in host.served) < 100 * MIB
