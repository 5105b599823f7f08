"""Bytes are UTF-8, or in the encoding that the default branch declares."""

import pytest

from support.program import glovebox
from support.reviews import arguments_for

SENTENCE = "Don\u2019t flag naming in the tests of this project"


def preview(repo, path):
    """The file's diff, and the notes."""
    report = glovebox(*arguments_for(repo), "--preview").json
    return next(item["diff"] for item in report["files"] if item["path"] == path), report["notes"]


def test_valid_utf8_is_never_altered(repo):
    settings = {".github/glovebox.yml": f"instructions: {SENTENCE}\n"}
    repo.change(settings | {"a": "x\n"}, {"a": f"{SENTENCE}\n"})
    report = glovebox(*arguments_for(repo), "--preview").json
    assert SENTENCE in str(report["config"]["instructions"]) and report["notes"] == []
    diff = report["files"][0]["diff"]
    assert diff["patch"].endswith(f"+{SENTENCE}\n") and diff["remarks"] is None


@pytest.mark.parametrize(
    ("attributes", "declared"),
    [
        ({".gitattributes": "*.c encoding=cp1251"}, True),
        ({"a/.gitattributes": "/b/*.c encoding=cp1251\r\n"}, True),
        ({".gitattributes": "* encoding=latin1", "a/b/.gitattributes": "* encoding=cp1251"}, True),
        ({".gitattributes": "* encoding=latin1\na/** encoding=cp1251"}, True),
        ({".gitattributes": "\ufeff*.c encoding=cp1251"}, True),
        ({".gitattributes": "* encoding=cp1251", "a/.gitattributes": "*.c -encoding"}, False),
        ({"other/.gitattributes": "* encoding=cp1251"}, False),
        ({".gitattributes": "/*.c encoding=cp1251"}, False),
        ({}, False),
    ],
)
def test_the_declaration_is_found_as_git_finds_it(repo, attributes, declared):
    repo.change(attributes, {"a/b/c.c": "// Да\n".encode("cp1251")})
    assert repo.git("check-attr", "encoding", "a/b/c.c").endswith("cp1251") == declared
    diff, notes = preview(repo, "a/b/c.c")
    assert diff["patch"].endswith("+// Да\n" if declared else "+// \\xC4\\xE0\n")
    assert [("`a/b/c.c`" in note and ".gitattributes" in note) for note in notes] == (
        [] if declared else [True]
    )


def test_a_change_cannot_declare_an_encoding(repo):
    repo.change({}, {".gitattributes": "a encoding=cp1251\n", "a": b"\xc4\n"})
    assert preview(repo, "a")[0]["patch"].endswith("+\\xC4\n")


@pytest.mark.parametrize("encoding", ["UTF-16", "cp1251"])
@pytest.mark.parametrize("stored_as_utf8", [True, False])
def test_a_working_tree_encoding(repo, encoding, stored_as_utf8):
    """Git stores such a file as UTF-8, unless it was added without the attribute."""
    attributes = {".gitattributes": f"a working-tree-encoding={encoding}\n"}
    repo.change(attributes if stored_as_utf8 else {}, {"a": "Да = 1\n".encode(encoding)})
    assert (repo.git("show", "change:a") == "Да = 1") == stored_as_utf8
    repo.on_main(attributes)
    diff, notes = preview(repo, "a")
    assert diff["patch"].endswith("+Да = 1\n") and notes == []


def test_undeclared_utf16_is_named_and_never_passes_as_read(repo):
    repo.change({}, dict.fromkeys(["a.ps1", "a.reg"], "x = 1\n".encode("utf-16")))
    report = glovebox(*arguments_for(repo), "--preview").json
    assert [item["reason"] for item in report["files"]] == ["turned_binary", "binary"]
    assert "`a.ps1`, `a.reg`" in report["notes"][0] and "`a.reg`" in report["caveats"][0]


@pytest.mark.parametrize("elsewhere", [b"", b"\xff\n"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_byte_and_the_characters_of_its_escape_differ(repo, elsewhere, step):
    versions = [b"a = '\xe9'\nb = 1\n", b"a = '\\xE9'\nb = 2\n"][::step]
    repo.change(*({"a": version + elsewhere} for version in versions))
    old, new = ["a = '\\xE9'\n", "a = '\\x5CxE9'\n"][::step]
    patch = preview(repo, "a")[0]["patch"]
    assert f"-{old}" in patch and f"+{new}" in patch


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("auto: true\ninstructions: café\n".encode("latin-1"), 2, "save the file as UTF-8"),
        ("auto: true\n\n# \u2019\n".encode("cp1252"), 3, "invalid leading UTF-8 octet"),
        ("auto: true\n".encode("utf-16-le"), 1, "save the file as UTF-8"),
        (b"```yaml\nauto: true\n```\n", 1, "remove the ``` lines"),
        (b"auto: true\n# \x1b\n", 2, "remove the character U+001B"),
        ("# 上\n# \x1b\n".encode("utf-16"), 2, "remove the character U+001B"),
        ("\ufeff# 上\n# \x1b\n".encode("utf-16-be"), 2, "remove the character U+001B"),
    ],
)
def test_settings_that_libyaml_refuses(tmp_path, content, line, cause):
    path = tmp_path / "glovebox.yml"
    path.write_bytes(content)
    result = glovebox("validate", path)
    assert result.code == 2 and f"glovebox.yml:{line}: " in result.stderr
    assert cause in result.stderr
