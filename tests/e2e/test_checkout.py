"""What the guest's checkout holds: tags, a cached drive underneath, submodules and Git LFS."""

from servers.git_host import LOGIN, GitHost
from servers.models import ModelServer, call, script
from support.boxes import write_settings
from support.program import glovebox
from support.repos import Repo
from support.reviews import PAGES_BASE, PAGES_HEAD, PAGES_SCRIPT, coverage, finding, outputs, review

# Prints the id of the tree that the files really make, and anything that git finds wrong.
TRUE_TREE = (
    "git status --short; git fsck --no-dangling;"
    " GIT_INDEX_FILE=/tmp/index sh -c 'git add -Af && git write-tree'"
)


def review_served(host, folder, responder, **config):
    arguments = ["--repo", host.address("org/app"), "--head", "change", "--format", "json"]
    with ModelServer(responder, "anthropic") as model:
        arguments += ["--model", model.model, "--config", write_settings(folder, **config)]
        result = glovebox("review", *arguments, env=host.env | model.env)
    result.requests = model.requests
    return result


def test_git_describe_works_in_the_build_for_the_model_and_in_replays(repo, tmp_path):
    repo.commit({"a": "0\n"})
    repo.git("tag", "-a", "-m", "Release", "v1.2")
    repo.add_commits("main", 260)
    repo.git("reset", "-q", "--hard")
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD}).git("checkout", "-q", "main")
    repo.git("tag", "nightly", "main~1")
    describe = "git describe --tags --abbrev=0; git describe --tags --match 'v*' --abbrev=0"
    reproducer = f'[ "$(git describe --abbrev=0)" = v1.2 ] || exit 0\n{PAGES_SCRIPT}'
    turn = [
        call("run", command="cat /tmp/built; git describe --tags; git fsck --no-dangling"),
        call(
            "run",
            command="cat /tmp/built; git describe --tags head; git fsck --no-dangling",
            side="base",
        ),
        finding(reproducer=reproducer, expect="got 3"),
    ]
    build = f"({describe}) >/tmp/built"
    with GitHost({"org/app": repo}) as host:
        report = review_served(host, tmp_path, script(turn), build=build).json
    assert report["status"] == "complete"
    described = repo.git("describe", "--tags", "change")
    assert outputs(report, "run") == [f"exit code 0\nnightly\nv1.2\n{described}\n"] * 2
    assert report["findings"][0]["evidence"] == "regression"


def test_a_side_on_top_of_the_cached_checkout_is_exactly_its_tree(repo):
    many = {f"many/{number // 50}/{number}": f"{number}\n" for number in range(1000)}
    changing = ["edited", "gone", "to-folder", "to-file/a", "gone-folder/deep/a", "to-module/a"]
    repo.commit(many | dict.fromkeys([*changing, "mode"], "before\n"))
    repo.git("tag", "-a", "-m", "Release", "v1")
    repo.git("checkout", "-q", "-b", "change")
    repo.git("rm", "-q", *changing)
    repo.commit({"edited": "after\n", "to-folder/a": "a\n", "to-file": "a\n", "many/3/new": "n\n"})
    (repo.path / "mode").chmod(0o755)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},to-module")
    repo.git("commit", "-qm", "Change kinds", "mode")
    repo.git("commit", "-qm", "Add a submodule")
    look = f"git describe --abbrev=0; git log --oneline | wc -l; ls to-module; {TRUE_TREE}"

    def check(is_cold):
        calls = [call("run", command=look, side=side) for side in ("head", "base")]
        result = review(repo, script(calls))
        assert ("packing the default branch" in result.stderr) == is_cold
        # An empty folder is no part of a tree that is made from the files.
        listing = repo.git("ls-tree", "change").splitlines()
        head = repo.git("mktree", stdin="\n".join(e for e in listing if "module" not in e).encode())
        counts = [repo.git("rev-list", "--count", result.json[side]) for side in ("head", "base")]
        base = repo.git("rev-parse", result.json["base"] + "^{tree}")
        assert outputs(result.json, "run") == [
            f"exit code 0\nv1\n{counts[0]}\n{head}\n",
            f"exit code 0\nv1\n{counts[1]}\na\n{base}\n",
        ]

    check(is_cold=True)
    repo.git("checkout", "-q", "main")
    repo.commit({"many/0/0": None, "later": "on main\n"})
    repo.git("checkout", "-q", "change")
    repo.git("merge", "-q", "--no-edit", "main")
    check(is_cold=False)


def add_submodule(parent, child, path):
    parent.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", child.path, path)
    parent.git("config", "-f", ".gitmodules", f"submodule.{path}.url", f"../{child.path.name}.git")


def test_submodules_come_from_the_default_branchs_addresses(repo, tmp_path):
    lib, inner, private = (Repo(tmp_path / name) for name in ("lib", "inner", "private"))
    inner.commit({"deep.txt": "nested\n"})
    private.commit({"secret.txt": "private\n"})
    add_submodule(lib, inner, "inner")
    lib.commit({"lib.c": "int before;\n"})
    add_submodule(repo, lib, "lib")
    repo.commit({})
    repo.git("checkout", "-q", "-b", "change")
    lib.commit({"lib.c": "int after;\n"})
    repo.git("-C", "lib", "pull", "-q")
    add_submodule(repo, private, "stolen")
    repo.git("config", "-f", ".gitmodules", "submodule.lib.url", "../private.git")
    repo.commit({})
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")

    look = "cat lib/lib.c lib/inner/deep.txt; ls stolen; git status --short"
    turn = [
        call(
            "run", command=f"{look}; git submodule -q update --init lib 2>/dev/null && echo current"
        ),
        call("run", command="cat lib/lib.c", side="base"),
        finding("inside", path="lib/lib.c", quote="int after;"),
    ]
    repos = {"org/app": repo, "org/lib": lib, "org/inner": inner, "org/private": private}
    with GitHost(repos, by_id=False) as host:
        result = review_served(host, tmp_path, script(turn), git={"submodules": True})
    assert outputs(result.json, "run") == [
        "exit code 0\nint after;\nnested\ncurrent\n",
        "exit code 0\nint before;\n",
    ]
    assert "-int before;\n+int after;\n" in result.requests[0].prompt
    assert coverage(result.json)["lib/lib.c"] and result.json["findings"][0]["line"] == 1
    assert not any("private" in item.path for item in host.served)
    assert [text for text in result.json["caveats"] if "stolen" in text and "gitmodules" in text]

    local = review(repo, script(), "--preview", config={"git": {"submodules": True}})
    assert "lib/lib.c" in coverage(local.json)


def test_lfs_content_is_checked_and_the_default_branchs_is_cached(repo, tmp_path):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    kept = {f"{number}.bin": f"kept {number}\n" for number in range(101)}
    added = {"new.bin": "new\n", "lost.bin": "lost\n", "forged.bin": "right\n"}
    lfs_config = {".lfsconfig": "[lfs]\nurl = http://127.0.0.1:1/\n"}
    repo.change(kept, added | lfs_config).git("checkout", "-q", "main")
    oids = {name: repo.git("show", f"change:{name}").split(":")[2][:64] for name in added}
    look = call("run", command="cat 100.bin new.bin; cut -c-7 lost.bin forged.bin; git status -s")
    expected = ["exit code 0\nkept 100\nnew\n" + "version\noid sha\nsize 5\n"]
    expected[0] += "version\noid sha\nsize 6\n"

    with GitHost({"org/app": repo}) as host:
        # The real client must accept this server, or it shows nothing.
        clone = Repo(tmp_path / "clone")
        clone.git("lfs", "install", "--local")
        clone.git("remote", "add", "origin", host.address("org/app", login=True))
        clone.git("pull", "-q", "origin", "main")
        assert (clone.path / "7.bin").read_text() == "kept 7\n"

        host.lfs_file("org/app", oids["lost.bin"]).unlink()
        forged = host.lfs_file("org/app", oids["forged.bin"])
        forged.unlink()
        forged.write_text("wrong\n")
        for downloads, responder in ((103, script(look)), (2, script())):
            host.served.clear()
            report = review_served(host, tmp_path, responder, git={"lfs": True}).json
            contents = [item for item in host.served if "/content/" in item.path]
            assert len(contents) == downloads
            assert LOGIN not in [item.authorization for item in contents]
            assert any("Git LFS" in caveat for caveat in report["caveats"])
            assert outputs(report, "run") == (expected if downloads > 2 else [])

    local = review(repo, script(call("run", command="cat 7.bin")), config={"git": {"lfs": True}})
    assert outputs(local.json, "run") == ["exit code 0\nkept 7\n"]
