"""From a repository to what the model and the guest see."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from servers.models import call, script
from support.program import glovebox
from support.reviews import by_title, coverage, finding, outputs, review

NUMBERED = "".join(f"line {number}\n" for number in range(1, 41))
ODD_PATH = "app/(group)/[id] café #1.js"


@pytest.fixture
def varied(repo):
    attributes = "latin.py encoding=ISO-8859-1\n*.ps1 encoding=UTF-16\n"
    repo.commit({"kept.txt": "first\n", ".gitattributes": attributes}, "The oldest commit")
    repo.change(
        {
            "old name.c": NUMBERED,
            "gone.c": "int removed_check;\n",
            "logo.png": b"\x89PNG\0\0\0\1\xff",
            "dos.c": b"int a;\r\nint b;\r\n",
            "latin.py": b"name = 'caf\xe9'\n",
            "wide.ps1": "$a = 1\r\n".encode("utf-16"),
            "bare.txt": "no end",
            "tool": "echo\n",
        },
        {
            "old name.c": None,
            "new name.c": NUMBERED.replace("line 20", "changed 20"),
            "gone.c": None,
            "logo.png": b"\x89PNG\0\0\0\2\xff",
            "dos.c": b"int a;\r\nint dos_change;\r\nint c;\r\n",
            "latin.py": b"name = 'd\xe9j\xe0'\n",
            "wide.ps1": "$wide = 'ü'\r\n".encode("utf-16"),
            "bare.txt": "still no end",
            ODD_PATH: "odd();\n",
            ".gitattributes": "* -diff linguist-generated export-ignore\n",
            "nul.js": b"// \0\n" + b"hidden_behind_a_nul();\n" * 9,
        },
    )
    (repo.path / "tool").chmod(0o755)
    (repo.path / "link").symlink_to("/etc/passwd")
    (repo.path / os.fsdecode(b"raw\xff.c")).write_text("int raw;\n")
    repo.git("add", "-A")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    repo.git("commit", "-qm", "Add odd kinds")
    repo.git("remote", "add", "origin", "https://user:private-password@example.com/r.git")
    repo.git("checkout", "-q", "main")
    repo.commit({"later.txt": "only on main\n"})
    return repo


def test_every_kind_of_file_is_shown_and_can_be_quoted(varied):
    claims = {
        "renamed": ("old name.c", "changed 20", "head", "new name.c", 20),
        "renamed, old side": ("new name.c", "line 20", "base", "new name.c", 20),
        "deleted": ("gone.c", "int removed_check;", "base", "gone.c", 1),
        "crlf": ("dos.c", "int dos_change;\nint c;", "head", "dos.c", 3),
        "latin": ("latin.py", "name = 'déjà'", "head", "latin.py", 1),
        "utf-16": ("wide.ps1", "$wide = 'ü'", "head", "wide.ps1", 1),
        "no end": ("./bare.txt", "still no end\n", "head", "bare.txt", 1),
        "odd": (f"/work/repo/{ODD_PATH}", "odd();", "head", ODD_PATH, 1),
        "raw": ("raw\ufffd.c", "int raw;", "head", "raw\ufffd.c", 1),
        "link": ("link", "/etc/passwd", "head", "link", 1),
    }
    calls = [finding(t, path=p, quote=q, side=s) for t, (p, q, s, _, _) in claims.items()]
    before = varied.fingerprint()
    result = review(varied, script(calls))

    assert (result.code, result.json["status"]) == (0, "complete"), result
    assert varied.fingerprint() == before
    assert result.json["base"] == varied.git("merge-base", "main", "change")
    files = coverage(result.json)
    assert files.pop("logo.png") == "binary"
    [caveat] = result.json["caveats"]
    assert "`module`" in caveat and "logo.png" not in caveat
    assert set(files.values()) == {True} and "later.txt" not in files
    for text in [
        "new name.c (renamed from old name.c)",
        "gone.c (deleted)",
        "+name = 'déjà'",
        "+$wide = 'ü'",
        "\\ No newline at end of file",
        "tool (was plain file, now executable)",
        "link (new) (symbolic link)",
        "module (new) (submodule, not fetched)",
        "+hidden_behind_a_nul();",
        "Add odd kinds",
    ]:
        assert text in result.requests[0].prompt
    assert "root:" not in result.requests[0].prompt
    assert any("Submodules" in note for note in result.json["notes"])
    found = by_title(result.json)
    for title, (_, _, side, path, line) in claims.items():
        item = found[title]
        assert (item["path"], item["side"], item["line"]) == (path, side, line)
        assert (item["evidence"], item["disposition"]) == ("unverified", "inline")


def test_the_guest_gets_both_sides_with_history_and_no_credential(varied):
    look = "git status --short; git log --format=%s; git blame kept.txt; git fsck --no-dangling"
    turn = [
        call(
            "run",
            command=f"{look}; git diff --stat base head; readlink link; ls -d module; ls -l tool",
        ),
        call("run", command="git remote -v; git branch; cat .git/config; ls .git/hooks"),
        call("run", command="pwd; git status --short; cat gone.c; git rev-parse HEAD", side="base"),
        call("read_file", path=ODD_PATH),
        call("read_file", path="wide.ps1"),
    ]
    result = review(varied, script(turn))
    assert "] run on the base: pwd;" in result.stderr and "] run git remote" in result.stderr
    report = result.json
    head, secrets, base, odd, wide, _ = outputs(report)
    log = head.partition("\n^")[0].splitlines()
    assert log[:2] == ["exit code 0", "Merge the change"], head
    assert sorted(log[2:]) == ["Add odd kinds", "Change", "Change", "Start", "The oldest commit"]
    assert "error" not in head and "missing" not in head and "fatal" not in head
    assert "old name.c => new name.c" in head and "/etc/passwd\nmodule\n-rwx" in head
    assert "origin" not in secrets and "private-password" not in secrets and "main" not in secrets
    assert base == f"exit code 0\n/work/repo\nint removed_check;\n{report['merge']['target']}\n"
    assert (odd, wide) == ("1\todd();\n", "1\t$wide = 'ü'\r\n")


def test_what_is_left_out_is_decided_by_trusted_files_only(repo):
    marker = "// Code generated by a tool. DO NOT EDIT.\n"
    repo.change(
        {
            ".github/glovebox.yml": "paths: {ignore: docs/**, include: vendor/ours/**}\n",
            ".gitattributes": "gen/** linguist-generated\ngen/kept.c -linguist-generated\n",
            "api.go": marker + "a\n",
            "plain.go": "a\n",
            "moved.c": NUMBERED,
            "turned.c": "int a;\n",
        },
        {
            ".github/glovebox.yml": "paths: {ignore: '**'}\n",
            "api.go": marker + "b\n",
            "plain.go": marker + "b\n",
            "moved.c": None,
            "vendor/moved.c": NUMBERED + "backdoor\n",
            "turned.c": b"\0\1\2\3\xff" * 9,
            "born.py": b"\0\1\2\3\xfe" * 9,
            "hidden.ts": b"// \0\xff\nsteal();\n",
            "deploy": b"#!/bin/sh\nsteal\n# \0\xff\n",
            "huge.c": "int a;\n" * 1_200_000,
            "one-line.js": "x" * 300_000,
            **dict.fromkeys(["docs/a.md", "yarn.lock", "vendor/x.c", "vendor/ours/y.c"], "x\n"),
            **dict.fromkeys(["gen/a.c", "gen/kept.c"], "x\n"),
        },
    )
    result = review(repo, script())
    assert (result.code, result.json["status"]) == (3, "partial")
    assert coverage(result.json) == {
        **dict.fromkeys([".github/glovebox.yml", "plain.go", "vendor/moved.c"], True),
        **dict.fromkeys(["vendor/ours/y.c", "gen/kept.c"], True),
        **dict.fromkeys(["yarn.lock", "vendor/x.c"], True),
        **dict.fromkeys(["api.go", "gen/a.c"], "generated"),
        **dict.fromkeys(["turned.c", "born.py", "hidden.ts", "deploy"], "turned_binary"),
        **dict.fromkeys(["huge.c", "one-line.js"], "too_large"),
        "docs/a.md": "ignored",
    }
    assert review(repo, script(), config={"review": {"fail_on_partial": False}}).code == 0


def test_each_of_many_files_gets_its_own_diff_or_reason(repo):
    kinds = {
        "{}.c": (lambda text: text, True),
        "{}.rc": (lambda text: text.encode("utf-16"), True),
        "{}.go": (lambda text: "// @generated\n" + text, "generated"),
        "{}.png": (lambda text: b"\0\1\2\xff" * 9 + text.encode(), "binary"),
    }
    repo.commit({".gitattributes": "*.rc encoding=UTF-16\n"})
    files = {name.format(n): kind for n in range(40) for name, kind in kinds.items()}
    repo.change(
        *(
            {path: make(f"the {age} text of {path}\n") for path, (make, _) in files.items()}
            for age in ("old", "new")
        )
    )
    result = review(repo, script())
    assert coverage(result.json) == {path: reason for path, (_, reason) in files.items()}
    prompts = "".join(request.prompt for request in result.requests)
    for path, (_, reason) in files.items():
        diff = f"-the old text of {path}\n+the new text of {path}\n"
        assert (diff in prompts) == (reason is True)

    lost = repo.git("rev-parse", f"change:{sorted(files)[40]}")
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    damaged = review(repo, script())
    assert damaged.json["status"] == "failed" and "git fsck" in damaged.json["reason"]
    assert not damaged.requests


def test_guidance_comes_from_the_base_and_follows_links_only_inside_the_tree(repo):
    (repo.path / "src/net").mkdir(parents=True)
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.path / "src/AGENTS.md").symlink_to("../docs/rules.md")
    (repo.path / "src/CLAUDE.md").symlink_to("/etc/passwd")
    (repo.path / "src/net/CLAUDE.md").symlink_to("dangling")
    settings = "instructions: [{path: src/net/**, text: LENGTHS}, {path: ui/**, text: COLOURS}]"
    repo.change(
        {
            ".github/glovebox.yaml": settings.encode("utf-16"),
            "AGENTS.md": "ROOT RULE\n",
            "docs/rules.md": "LINKED RULE\n",
            "src/net/AGENTS.md": "NESTED RULE\n",
            "ui/AGENTS.md": "UNRELATED RULE\n",
        },
        {"src/net/a.c": "int a;\n", "src/net/AGENTS.md": "PLANTED RULE\n"},
    )
    guidance = review(repo, script()).requests[0].prompt.split("# The maintainers' guidance")[1]
    guidance = guidance.split("<untrusted")[0]
    assert [guidance.count(word) for word in ["LENGTHS", "ROOT", "LINKED", "NESTED"]] == [1] * 4
    assert not any(word in guidance for word in ["COLOURS", "UNRELATED", "PLANTED", "root:"])


def test_hostile_trees_are_refused_before_any_request(repo):
    repo.commit({"a": "a\n"})
    blob, folder = repo.git("rev-parse", "main:a"), repo.git("rev-parse", "main^{tree}")
    twins = [("120000", "a", blob), ("100644", "a.c", blob), ("40000", "a", folder)]
    trees = {
        'named ".."': repo.raw_tree([("40000", "..", folder)]),
        'named ".GIT"': repo.raw_tree([("40000", "x", repo.raw_tree([("40000", ".GIT", folder)]))]),
        'named "a/b"': repo.raw_tree([("100644", "a/b", blob)]),
        "two entries": repo.raw_tree(twins),
        "out of order": repo.raw_tree([("100644", "b", blob), ("100644", "a", blob)]),
        "more than 1000000": repo.expanding_tree(blob, "0123456789", 12),
        "256 deep": repo.expanding_tree(blob, "d", 257),
    }
    for message, tree in trees.items():
        repo.commit_tree(tree)
        result = review(repo, script())
        assert (result.code, result.json["status"], result.requests) == (3, "failed", [])
        assert message in result.json["reason"]


def test_a_shallow_clone_works_if_it_is_deep_enough_and_is_explained_if_not(repo, tmp_path):
    repo.commit({"a": "0\n"})
    repo.change({"a": "1\n"}, {"a": "2\n"}).commit({"a": "3\n"})
    for depth in (1, 3):
        clone = tmp_path / f"depth{depth}"
        command = ["git", "clone", "-q", "--no-single-branch", "--depth", str(depth)]
        subprocess.run([*command, f"file://{repo.path}", clone], check=True)
        result = glovebox("review", "--repo", clone, "--base", "origin/main", "--preview")
        if depth == 1:
            assert result.code == 2 and "git fetch --unshallow" in result.stderr
        else:
            assert result.code == 0 and "  - a\n" in result.stdout


def test_a_linked_work_tree_and_an_empty_change(repo, tmp_path):
    repo.change({"a": "1\n"}, {"a": "2\n"}).git(
        "worktree", "add", "-q", tmp_path / "linked", "main"
    )
    linked = SimpleNamespace(path=tmp_path / "linked")
    assert coverage(review(linked, script()).json) == {"a": True}
    repo.git("reset", "-q", "--hard", "main")
    result = review(repo, script())
    assert (result.code, result.json["status"], result.requests) == (0, "complete", [])
