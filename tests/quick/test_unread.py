"""A change that can alter what runs is read, or else it is a caveat."""

import base64
import random

import pytest

from support.program import glovebox
from support.reviews import arguments_for

SMALL = "resolved https://packages.example.com/a.tgz\n"
MOVED = "resolved https://other.example.com/a.tgz\n"
PICTURE = b"\x89PNG\0\0\0\1\xff"
PROGRAM = b"\x7fELF\0\0\0\1\xff"
ENCODED = base64.b64encode(random.Random(1).randbytes(3000)).decode()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'1' * 64}\nsize 9\n"
SETTINGS = ".github/glovebox.yml"

READ, EXCUSED, CAVEAT = "read", "excused", "caveat"


def fate(repo, path):
    report = glovebox(*arguments_for(repo), "--preview").json
    [record] = (item for item in report["files"] if item["path"] == path)
    is_planned = f"'{path}'" in str(report["plan"])
    if record["unread"] == "code":
        # A preview reads nothing, so it has no caveat for a file that a review would read in part.
        assert is_planned or f"`{path}`" in report["caveats"][0]
        return CAVEAT
    assert report["caveats"] == [] and (is_planned or record["unread"] == "inert")
    return READ if is_planned else EXCUSED


@pytest.mark.parametrize(
    ("base", "path", "content", "expected"),
    [
        # A change cannot exempt its own files.
        ({"shop/a.py": SMALL}, "shop/vendor/payout.py", MOVED, READ),
        ({"vendor/a.py": SMALL}, "shop/vendor/payout.py", MOVED, READ),
        ({"a.js": SMALL}, "node_modules/a/index.js", MOVED, READ),
        ({"a.min.js": SMALL}, "b.min.js", MOVED, READ),
        ({"a.js": SMALL}, "b.min.js/c.js", MOVED, READ),
        ({"a.js": SMALL}, "yarn.lock", MOVED, READ),
        ({"a.go": SMALL}, "a.go", "// @generated\n" + MOVED, READ),
        # What the default branch exempts is a caveat if it can run.
        ({"yarn.lock": SMALL}, "yarn.lock", MOVED, CAVEAT),
        ({"yarn.lock": MOVED}, "yarn.lock", None, CAVEAT),
        ({"vendor/a.py": SMALL}, "vendor/b/c.py", MOVED, CAVEAT),
        ({"vendor/a.py": SMALL}, "vendor/b/README.md", MOVED, EXCUSED),
        ({"vendor/a.go": SMALL}, "vendor/modules.txt", MOVED, CAVEAT),
        ({"a.min.js": SMALL}, "a.min.js", MOVED, CAVEAT),
        ({"a.js.map": SMALL}, "a.js.map", MOVED, EXCUSED),
        ({"a.go": "// @generated\n"}, "a.go", "// @generated\n" + MOVED, CAVEAT),
        ({".gitattributes": "gen/** linguist-generated\n"}, "gen/a.c", MOVED, CAVEAT),
        ({"gen/.gitattributes": "*.c linguist-vendored=true\n"}, "gen/b/a.c", MOVED, CAVEAT),
        ({".gitattributes": "go.sum -linguist-generated\n", "go.sum": ""}, "go.sum", MOVED, READ),
        ({SETTINGS: "paths: {generated: gen/}"}, "gen/a.c", MOVED, CAVEAT),
        ({SETTINGS: "paths: {generated: [gen/, '!a.c']}"}, "gen/a.c", MOVED, READ),
        ({SETTINGS: "paths: {include: go.sum}", "go.sum": ""}, "go.sum", MOVED, READ),
        ({SETTINGS: "paths: {ignore: gen/}"}, "gen/a.c", MOVED, EXCUSED),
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
        ("vendor/link", "120000", b"../secret", CAVEAT),
        ("vendor/a.py", "100755", SMALL.encode(), CAVEAT),
        ("link", "120000", b"../secret", READ),
        ("vendor/README.md", "120000", b"../secret", CAVEAT),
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
    repo.change({"vendor": "a\n"}, {"vendor": None, "vendor/a.py": MOVED})
    assert fate(repo, "vendor/a.py") == READ
