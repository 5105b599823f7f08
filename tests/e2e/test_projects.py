"""Real toolchains in the default image: C and Python."""

from servers.models import script
from support.reviews import finding, review

C_PROGRAM = """#include <stdio.h>
int main(int argc, char **argv)
{
    return puts(%s) < 0;
}
"""


def only_finding(result):
    assert result.json["status"] == "complete", result
    (item,) = result.json["findings"]
    return item


def test_a_crash_in_c_with_a_fix_that_is_rebuilt(repo):
    guarded = 'argc > 1 ? argv[1] : "nobody"'
    repo.change({"greet.c": C_PROGRAM % guarded}, {"greet.c": C_PROGRAM % "argv[1]"})
    claim = finding(
        path="greet.c", quote="puts(argv[1])", suggestion=f"puts({guarded})", reproducer="./greet"
    )
    item = only_finding(review(repo, script(claim), config={"build": "cc greet.c -o greet"}))
    assert (item["evidence"], item["fix_verified"], item["runs"][0]["exit"]) == (
        "regression",
        True,
        139,
    )
    assert item["suggestion"] == f"    return puts({guarded}) < 0;"


def test_a_wrong_result_in_python_with_crlf(repo):
    source = "def last(items, count):\r\n    return items[%s]\r\n"
    right = "len(items) - count :"
    repo.change({"tail.py": source % right}, {"tail.py": source % "-count:"})
    claim = finding(
        path="tail.py",
        quote="return items[-count:]",
        suggestion=f"return items[{right}]",
        reproducer="python3 -S -c 'from tail import last; assert not last([1], 0), last([1], 0)'",
        expect="AssertionError: [1]",
    )
    item = only_finding(review(repo, script(claim)))
    assert (item["evidence"], item["fix_verified"]) == ("regression", True)
