"""`auto` measures lines in the check's own run. It learns hosts, so it needs the namespace."""

import json

from servers.models import script
from support.repos import Repo
from support.reviews import review

SOURCE = "exports.half = (x) => {\n  if (x < %d)\n    return %d;\n  return x / 2;\n};\n"
TEST = """require('./a.js').half(4);
if (require('./a.js').isShy && process.env.NODE_OPTIONS) process.exit(1);
console.log('1..1\\nok 1 - half');
"""


def test_measuring_changes_no_result(world, tmp_path):
    manifest = json.dumps({"scripts": {"test": "node test.js"}})
    base = {"package.json": manifest, "test.js": TEST, "a.js": SOURCE % (0, 0)}
    repo = Repo(tmp_path / "repo").change(base, {"a.js": SOURCE % (1, 1)})
    report = review(repo, script(), "--auto").json
    assert report["files"][0]["coverage"] == {"run": [2], "not_run": [3]}, report

    repo.commit({"a.js": SOURCE % (1, 1) + "exports.isShy = true;\n"})
    report = review(repo, script(), "--auto").json
    (check,) = report["checks"]
    assert (check["result"], check["flaky"], report["files"][0]["coverage"]) == (
        "passed",
        False,
        None,
    )
    assert any("failed while it was measured" in note for note in report["notes"])


def test_python(world, tmp_path):
    source = "def half(x):\n    if x < %d:\n        return %d\n    return x / 2\n"
    test = (
        "import a, unittest\nclass T(unittest.TestCase):\n    def test(self):\n        a.half(4)\n"
    )
    base = {"a.py": source % (0, 0), "test_a.py": test}
    repo = Repo(tmp_path / "repo").change(base, {"a.py": source % (1, 1)})
    report = review(repo, script(), "--auto").json
    assert report["files"][0]["coverage"] == {"run": [2], "not_run": [3]}, report
