"""A change that can alter what runs is read, or else it is a caveat."""

import base64
import random

import pytest

from support.program import glovebox
from support.reviews import arguments_for

SMALL = "resolved https://packages.example.com/a.tgz\n"
MOVED = "resolved https://other.example.com/a.tgz\n"
LARGE = "a line of code\n" * 5000
MINIFIED = "var a = 1;" * 300
PICTURE = b"\x89PNG\0\0\0\1\xff"
PROGRAM = b"\x7fELF\0\0\0\1\xff"
ENCODED = base64.b64encode(random.Random(1).randbytes(3000)).decode()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'1' * 64}\nsize 9\n"
SETTINGS = ".github/glovebox.yml"

READ, EXCUSED, CAVEAT = "read", "excused", "caveat"


def fate(repo, path):
    report = glovebox(*arguments_for(repo), "--preview").json
    batches = str(report["plan"])
    if any(f"`{path}`" in caveat for caveat in report["caveats"]):
        return CAVEAT
    assert report["caveats"] == []
    return READ if f"'{path}'" in batches else EXCUSED


@pytest.mark.parametrize(
    ("base", "path", "content", "expected"),
    [
        # A change cannot exempt its own files, however large.
        ({"shop/a.py": SMALL}, "shop/vendor/payout.py", LARGE, READ),
        ({"vendor/a.py": SMALL}, "shop/vendor/payout.py", LARGE, READ),
        ({"a.js": SMALL}, "node_modules/a/index.js", LARGE, READ),
        ({"a.min.js": SMALL}, "b.min.js", MINIFIED, READ),
        ({"a.js": SMALL}, "b.min.js/c.js", LARGE, READ),
        ({"a.js": SMALL}, "yarn.lock", LARGE, READ),
        ({"a.go": SMALL}, "a.go", "// @generated\n" + LARGE, READ),
        # What the default branch exempts is read if it is small.
        ({"yarn.lock": SMALL}, "yarn.lock", MOVED, READ),
        ({"yarn.lock": SMALL}, "yarn.lock", LARGE, CAVEAT),
        ({"yarn.lock": LARGE}, "yarn.lock", None, CAVEAT),
        ({"vendor/a.py": SMALL}, "vendor/b/c.py", SMALL, READ),
        ({"vendor/a.py": SMALL}, "vendor/b/c.py", LARGE, CAVEAT),
        ({"vendor/a.py": SMALL}, "vendor/b/README.md", LARGE, EXCUSED),
        ({"vendor/a.go": SMALL}, "vendor/modules.txt", LARGE, CAVEAT),
        ({"a.min.js": SMALL}, "a.min.js", MINIFIED, CAVEAT),
        ({"a.js.map": SMALL}, "a.js.map", MINIFIED, EXCUSED),
        ({"a.go": "// @generated\n"}, "a.go", "// @generated\n" + LARGE, CAVEAT),
        ({".gitattributes": "gen/** linguist-generated\n"}, "gen/a.c", LARGE, CAVEAT),
        ({"gen/.gitattributes": "*.c linguist-vendored=true\n"}, "gen/b/a.c", LARGE, CAVEAT),
        ({".gitattributes": "go.sum -linguist-generated\n", "go.sum": ""}, "go.sum", LARGE, READ),
        ({SETTINGS: "paths: {generated: gen/}"}, "gen/a.c", LARGE, CAVEAT),
        ({SETTINGS: "paths: {generated: [gen/, '!a.c']}"}, "gen/a.c", LARGE, READ),
        ({SETTINGS: "paths: {include: go.sum}", "go.sum": ""}, "go.sum", LARGE, READ),
        ({SETTINGS: "paths: {ignore: gen/}"}, "gen/a.c", LARGE, EXCUSED),
        ({SETTINGS: "paths: {ignore: gen/}"}, "gen/a.so", PROGRAM, EXCUSED),
        # Binary files.
        ({}, "logo.PNG", PICTURE, EXCUSED),
        ({"logo.png": PICTURE}, "logo.png", None, EXCUSED),
        ({}, "logo.png", PROGRAM, CAVEAT),
        ({}, "lib/a.so", PROGRAM, CAVEAT),
        ({"wrapper.jar": b"PK\3\4\0\0\1"}, "wrapper.jar", b"PK\3\4\0\0\2", CAVEAT),
        ({}, "model.pkl", b"\x80\4\0\0\1", CAVEAT),
        # Patches that stand for content which they do not show.
        ({}, "tool.jar", POINTER, CAVEAT),
        ({}, "logo.png", POINTER, READ),
        ({}, "a.py", f"exec(b64decode('{ENCODED}'))\n", CAVEAT),
        ({"a.py": f"a = '{ENCODED}'\n"}, "a.py", f"a = '{ENCODED}'\nb = 1\n", READ),
        ({}, "a.css", f"a {{ background: url(data:image/png;base64,{ENCODED}) }}\n", READ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_beside_an_edit_of_prose(repo, base, path, content, expected):
    repo.change(base | {"README.md": "a\n"}, {"README.md": "b\n", path: content})
    assert fate(repo, path) == expected


@pytest.mark.parametrize(
    ("path", "mode", "content", "expected"),
    [
        ("vendor/link", "120000", b"../secret", READ),
        ("vendor/a.py", "100755", SMALL.encode(), READ),
        ("logo.png", "100755", PICTURE + b"more", CAVEAT),
        ("other.png", "120000", PICTURE, CAVEAT),
        ("module", "160000", None, CAVEAT),
        ("vendor/module", "160000", None, CAVEAT),
    ],
)
def test_links_modes_and_submodules(repo, path, mode, content, expected):
    repo.change({"vendor/a.py": SMALL, "logo.png": PICTURE}, {"README.md": "b\n"})
    target = repo.blob(content) if content else "1" * 40
    repo.git("update-index", "--add", "--cacheinfo", f"{mode},{target},{path}")
    repo.git("commit", "-qm", "Add an entry")
    assert fate(repo, path) == expected


def test_a_file_called_vendor_exempts_no_folder(repo):
    repo.change({"vendor": "a\n"}, {"vendor": None, "vendor/a.py": LARGE})
    assert fate(repo, "vendor/a.py") == READ


def test_many_small_generated_changes_are_read_only_up_to_a_limit(repo):
    files = {f"vendor/{number}.c": f"{number}\n{LARGE[:45_000]}" for number in range(3)}
    repo.change({"vendor/a.c": SMALL}, files)
    assert fate(repo, "vendor/2.c") == CAVEAT
