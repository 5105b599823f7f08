"""Runs of only some of a check's tests, in real VMs."""

from servers.models import script
from support.reviews import review

CART = "seen = []\ndef total(): return 2\ndef add(): pass\n"
SUITE = "python3 -S -m unittest -v"


def case(*bodies):
    tests = "".join(f"    def test_{i}(self): {body}\n" for i, body in enumerate(bodies))
    return f"import os, unittest, cart\nclass T(unittest.TestCase):\n{tests}"


def runs(report, side):
    """What each run on that side was of, in order."""
    entries = [e for e in report["ledger"] if e["tool"] in ("check", "old_tests")]
    commands = [e["arguments"]["command"] for e in entries if e["arguments"]["side"] == side]
    return [c.splitlines()[0].removeprefix("# Only some tests: ") for c in commands]


def test_a_failure_is_confirmed_by_its_test_alone_and_old_tests_by_their_file(repo):
    base = {
        "cart.py": CART,
        "test_total.py": case("assert cart.total() == 2"),
        "test_edited.py": case("assert cart.total() < 3"),
    }
    head = {"cart.py": CART.replace("2", "3"), "test_edited.py": case("assert cart.total() < 4")}
    repo.change(base, head)
    report = review(repo, script(), config={"checks": [SUITE]}).json
    (check,) = report["checks"]
    assert check["tests"]["broken"] == ["test_total.T.test_0"]
    assert check["tests"]["changed"] == ["test_edited.T.test_0"]
    assert "a rerun of only some tests confirmed" in check["reason"]
    assert runs(report, "head") == [
        SUITE,
        "a rerun of those that failed",
        "those in the edited files",
    ]


def test_a_test_that_fails_only_after_another_is_not_flaky(repo):
    base = {"cart.py": CART, "test_cart.py": case("cart.add()", "assert not cart.seen")}
    repo.change(base, {"cart.py": CART.replace("pass", "seen.append(1)")})
    report = review(repo, script(), config={"checks": [SUITE]}).json
    (check,) = report["checks"]
    assert (check["tests"]["broken"], check["flaky"]) == (["test_cart.T.test_1"], False)
    assert runs(report, "head") == [SUITE, "a rerun of those that failed", SUITE]


def test_the_nearest_tests_show_a_break_that_the_suite_never_reaches(repo):
    base = {f"other/test_{i}.py": "" for i in range(100)} | {
        "cart.py": CART,
        "far/__init__.py": "",
        "far/test_a.py": case("pass", "os._exit(1)").replace(", cart", ""),
        "test_cart.py": case("assert cart.total() == 2"),
    }
    repo.change(base, {"cart.py": CART.replace("2", "3")})
    report = review(repo, script(), config={"checks": [SUITE]}).json
    (check,) = report["checks"]
    assert (report["verdict"], check["tests"]["broken"]) == ("findings", ["test_cart.T.test_0"])
    assert runs(report, "head") == [
        "those nearest the change",
        "a rerun of those that failed",
        SUITE,
    ]
