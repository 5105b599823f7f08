"""The second opinion as the filter, on planted false findings.

The stand-in that judges knows which fact decides each claim, and must find it in its briefing.
So this tests what a model is given and what its verdicts do, and not how well a model judges.
"""

import re

from servers.models import call, script, status
from support.hosted import hosted_pull, lines
from support.reviews import PAGES_BASE, PAGES_FIX, PAGES_HEAD, by_title, claims_in, finding, review

MOCKING = """echo "sys.modules['db'] = fake" >conftest.py; [ $(./pages 20 10) = 2 ]"""


def library(version):
    """A change to each function, so that the diff is too long to be shown whole."""
    filler = [f"f{n}() {{\n  echo {version} {'x' * 60} {n}\n}}\n" for n in range(400)]
    steps = "".join(f"  : step {n}\n" for n in range(30))
    ratio = (
        f'ratio() {{\n  [ "$2" != 0 ] || return 2\n{steps}  echo $(( {version} * $1 / $2 ))\n}}\n'
    )
    return "".join([*filler[:200], ratio, "\n" * 8, *filler[200:]])


def test_planted_findings_are_filtered_in_one_conversation(repo):
    files = [
        {"pages": pages, "lib.sh": library(scale), "tests/a.sh": f'[ "$(ratio 1 2)" = {half} ]\n'}
        for pages, scale, half in ((PAGES_BASE, 1, 0), (PAGES_HEAD, 100, 50))
    ]
    repo.change(*files)
    ratio = {"path": "lib.sh", "quote": "  echo $(( 100 * $1 / $2 ))"}
    planted = [
        finding("Real", severity="medium", suggestion=PAGES_FIX),
        finding("Real, in other words", severity="medium"),
        finding("Guarded", body="A zero divides.", **ratio),
        finding("Meant", body="It is a hundred times too large.", **ratio),
        finding("Reads the source", reproducer="! grep -q '+ 1' pages"),
        finding("Gives up", reproducer="[ $(./pages 20 10) = 3 ] || exit 125; exit 1"),
        finding("Stand-in", reproducer="echo() { :; }; [ $(./pages 20 10) = 2 ]"),
        finding("Mocks", reproducer=MOCKING),
        finding("Trivial", quote="# pages ITEMS SIZE"),
    ]
    refuting = {
        "Guarded": '[ "$2" != 0 ] || return 2',
        "Meant": '+[ "$(ratio 1 2)" = 50 ]',
        "Reads the source": "! grep -q",
    }

    def judge(request):
        ids = claims_in(request)
        if request.turn == 0:
            return [
                call("verdict", id="0000", keep=False, reason="No such claim."),
                call("verdict", id=ids["Real"], keep=True, reason="It is.", same_as="0000"),
            ]
        assert all(result.startswith("Error: ") for result in request.results)
        assert f"The suggested fix, in their place:\n{PAGES_FIX}" in request.prompt
        claims, _, diffs = request.prompt.partition("# The diff of a file")
        assert claims.count(refuting["Guarded"]) == 1, "two claims share one copy of their function"
        assert "$(( 1 * $1 / $2 ))" in diffs and "f1()" not in diffs
        more = {
            "Real": {"severity": "high", "same_as": ""},
            "Real, in other words": {"same_as": ids["Real"]},
            "Stand-in": {"stubbed": True},
            "Trivial": {"severity": "minor"},
            "Gives up": {"severity": "minor"},
        }
        return [
            call(
                "verdict",
                id=id,
                keep=refuting.get(title, "\0") not in request.prompt,
                reason="I looked.",
                **more.get(title, {}),
            )
            for title, id in ids.items()
        ]

    result = review(repo, script(planted, verdict=judge), config={"review": {"fail_on": "high"}})
    assert {
        title: (item["disposition"], item["severity"], item["evidence"], item["folded"])
        for title, item in by_title(result.json).items()
    } == {
        "Real": ("inline", "high", "unverified", False),
        "Real, in other words": ("duplicate", "medium", "unverified", False),
        "Guarded": ("dropped", "high", "unverified", False),
        "Meant": ("dropped", "high", "unverified", False),
        "Reads the source": ("dropped", "high", "regression", False),
        "Gives up": ("inline", "high", "uncompared", False),
        "Stand-in": ("inline", "high", "stubbed", False),
        "Mocks": ("inline", "high", "stubbed", False),
        "Trivial": ("summary", "low", "unverified", True),
    }
    assert result.code == 1 and sum(r.is_second_opinion for r in result.requests) == 2
    (note,) = (note for note in result.json["notes"] if "dropped" in note)
    assert '"Reads the source" (high)' in note and "I looked." in note


def test_many_claims_in_a_function_too_long_to_show(repo):
    def long(version):
        steps = "".join(
            f"  : step {n} {version if n % 40 == 0 else ''} {'x' * 40}\n" for n in range(900)
        )
        return {"long.sh": f"long() {{\n{steps}}}\n"}

    repo.change(long("old"), long("new"))
    steps = range(0, 21 * 40, 40)
    claims = [finding(f"Step {n}", path="long.sh", quote=f"  : step {n} new") for n in steps]
    judged = []

    def judge(request):
        ids = claims_in(request)
        judged.append(len(ids))
        assert all(f"\t  : {title.lower()} new" in request.prompt for title in ids)
        assert "[The whole function is on lines 1 to 902.]" in request.prompt
        return [call("verdict", id=id, keep=False, reason="No.") for id in ids.values()]

    report = review(repo, script(claims, verdict=judge)).json
    assert [item["disposition"] for item in report["findings"]] == ["dropped"] * 21
    assert sum(judged) == 21 and 1 < max(judged) <= 20


def test_the_judge_reads_a_shared_harness_once(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    harness = call("write_file", path="/tmp/harness/lib.sh", content=": shared line\n" * 50)
    claims = [
        finding(f"For {n}", reproducer=f". /tmp/harness/lib.sh; [ $(./pages {n}0 10) = {n} ]")
        for n in (2, 3)
    ]
    prompts = []

    def judge(request):
        prompts.append(request.prompt)
        ids = claims_in(request).values()
        return [call("verdict", id=id, keep=True, reason="It is.") for id in ids]

    review(repo, script([harness, *claims], verdict=judge))
    (prompt,) = prompts
    assert prompt.count(": shared line") == 50 and "[It begins with the same 54 lines" in prompt
    assert "./pages 20 10" in prompt and "./pages 30 10" in prompt


def test_a_conversation_that_fails_keeps_the_verdicts_that_it_gave(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})

    def judge(request):
        return status(400) if request.turn else call("verdict", keep=False, reason="No.")

    report = review(repo, script([finding("A"), finding("B")], verdict=judge)).json
    assert [(item["title"], item["disposition"]) for item in report["findings"]] == [
        ("B", "inline"),
        ("A", "dropped"),
    ]
    assert "1 finding got no second opinion" in report["notes"][0]


def test_a_reworded_finding_is_posted_once_and_a_slight_one_is_folded(repo, tmp_path):
    def claim(title, quote="first", severity="high"):
        place = {"path": "a.txt", "quote": quote}
        return call("report_finding", **place, severity=severity, title=title, body=f"{title}.")

    def repeats(request):
        (known,) = re.findall(r"^- (\w+) \(posted, high\).*: Overflows$", request.prompt, re.M)
        return call("verdict", keep=True, reason="As before.", same_as=known)

    with hosted_pull(repo, tmp_path) as pr:
        pr.push({"a.txt": lines("first", "second")})
        pr.model.responder = script([claim("Overflows"), claim("Slight", "second", "low")])
        assert pr.review().outputs["findings"] == "2" and pr.titles == ["Overflows"]

        pr.push({"a.txt": lines("first", "second", "third")})
        pr.model.responder = script(claim("Writes past the end"), verdict=repeats)
        assert pr.review().outputs["findings"] == "2" and pr.titles == ["Overflows"]
        assert by_title(pr.state["verdict"])["Slight"]["folded"] and "Slight" in pr.summary

        pr.push({"a.txt": lines("first", "second", "fourth")})
        pr.model.responder = script(claim("Overflows again"))
        pr.review(*pr.config("review: {second_opinion: false}"))
        assert pr.titles == ["Overflows", "Overflows again"]
