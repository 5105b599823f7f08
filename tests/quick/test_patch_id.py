"""A patch's id decides whether a file is read again after a push."""

import pytest

from support.program import glovebox
from support.repos import Repo

BODY = "    a();\n    b();\n    c();\n{guard}    d();\n    e();\n    f();\n"
GUARD = "    guard();\n"


def source(names, unguarded=None, above=""):
    return above + "".join(
        f"def {name}():\n" + BODY.format(guard="" if at == unguarded else GUARD)
        for at, name in enumerate(names)
    )


def patch_id(folder, names, unguarded, above=""):
    base, head = source(names, above=above), source(names, unguarded, above)
    repo = Repo(folder).change({"f.py": base}, {"f.py": head})
    arguments = ["--repo", repo.path, "--base", "main", "--preview", "--format", "json"]
    return glovebox("review", *arguments).json["files"][0]["patch_id"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        pytest.param(("xy", 1), ("xy", 1, "import os\n\n"), True, id="shifted"),
        pytest.param(("xy", 0), ("xy", 1), False, id="in another function"),
        pytest.param(("xx", 0), ("xx", 1), False, id="in a function of the same name"),
        pytest.param(("xy", 0), ("yx", 0), False, id="the functions changed places"),
    ],
)
def test_the_id_follows_a_hunks_place_and_not_its_line_number(tmp_path, first, second, same):
    one, other = patch_id(tmp_path / "one", *first), patch_id(tmp_path / "other", *second)
    assert len(one) == 32 and (one == other) == same
