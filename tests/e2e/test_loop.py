"""The tool loop: what the model is told, and how a review ends."""

import json

import pytest

from servers.models import call, overflow, raw_call, refusal, script, status
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    PAGES_QUOTE,
    by_title,
    claims_in,
    coverage,
    finding,
    finish,
    outputs,
    review,
)


@pytest.fixture
def pages(repo):
    twice = "same\nmiddle\nsame\n"
    return repo.change({"pages": PAGES_BASE, "other": twice}, {"pages": PAGES_HEAD}, "Simplify")


def test_the_tools(pages):
    calls = {
        "exit code 7\nout\nerr\n": call("run", command="cd /; X=1; echo out; echo err >&2; exit 7"),
        "exit code 0\n/work/repo \n": call("run", command='[[ -n x ]] && echo "$PWD $X"'),
        "Wrote 6 bytes.": call("write_file", path="new/dir/a b", content="a\nb\nc\n"),
        "2\tb\n": call("read_file", path="new/dir/a b", start_line="2", end_line=2),
        "new/dir/a b:3:c\n": call("search", pattern="^(c|z)$", path="new"),
        f"pages:3:{PAGES_QUOTE}\n": call("search", pattern=r"\+ 1 \)+$"),
        "No line matches.": call("search", pattern=r"\+ 1 \)+$", side="BASE"),
        "exit code 0\n": call("run", command="sleep 600 >/dev/null 2>&1 & echo $! >/tmp/pid"),
        "exit code 0\nalive\n": call("run", command="kill -0 $(cat /tmp/pid) && echo alive"),
        "Both sides are back at their clean checkouts.": call("reset"),
        "exit code 0\nother\npages\n": call("run", command="ls; cat /tmp/pid 2>/dev/null; true"),
    }
    report = review(pages, script(list(calls.values()))).json
    assert outputs(report) == [*calls, "Done."]
    first = report["ledger"][0]
    assert (first["tool"], first["exit"], first["conversation"]) == ("run", 7, "batch 1")
    assert first["arguments"] == next(iter(calls.values())).arguments


def test_a_review_outlives_whatever_a_command_does(pages):
    calls = {
        "timed out": call("run", command="sleep 600", timeout_seconds=1),
        "bytes left out": call("run", command="head -c 3000000 /dev/zero | tr '\\0' x"),
        "a\ufffd\ufffdb": call("run", command=r"printf 'a\0\377b'"),
        "No such file": call("read_file", path="absent"),
        "Error": call("read_file", path="/dev/zero"),
        "grep: ": call("search", pattern="(["),
        "new machine": call("run", command="touch mine; echo c >/proc/sysrq-trigger; sleep 60"),
        "exit code 0\nother\npages\n": call("run", command="ls"),
    }
    result = review(pages, script(list(calls.values())))
    assert result.json["status"] == "complete"
    for wanted, got in zip(calls, result.requests[1].results, strict=True):
        assert wanted in got and len(got) < 20_000


def test_mistakes_go_back_to_the_model(pages):
    mistakes = {
        "no tool called bash": call("bash", command="ls"),
        "needs the argument `command`": call("run"),
        "`timeout_seconds` must be": call("run", command="ls", timeout_seconds="soon"),
        "`severity` must be one of": finding(severity="blocker"),
        "not in the file": finding(quote="echo $(( $1 / $2 + 2 ))"),
        "cannot read the file": finding(path="../../etc/passwd", quote="root"),
        "at lines 1, 3": finding(path="other", quote="same"),
        "must be a shell script": finding(reproducer="#!/usr/bin/python3\nassert 0"),
        "`title` passes": finding("x" * 501),
        "JSON": raw_call("run", '{"command": "ls'),
        "was rejected": finish(),
    }
    corrected = [
        finish(),
        finding(severity="LOW", suggestion=PAGES_QUOTE, reproducer=None, expect=""),
        finding("Outside", path="other", quote="same", line=3, suggestion=""),
    ]
    result = review(pages, script(list(mistakes.values()), corrected), protocol="compatible")
    for wanted, got in zip(mistakes, result.requests[1].results, strict=True):
        assert got.startswith("Error: ") and wanted in got
    assert result.json["status"] == "complete"
    inside, outside = result.json["findings"][::-1]
    assert (inside["severity"], inside["suggestion"], inside["disposition"]) == (
        "low",
        None,
        "summary",
    )
    assert (outside["line"], outside["suggestion"], outside["disposition"]) == (3, None, "summary")


@pytest.mark.parametrize(
    "reply, requests, reason",
    [
        ("Looks good to me!", 3, "without calling `finish`"),
        ([], 3, "without calling `finish`"),
        (raw_call("finish", "{summary}"), 5, "rejected 5 times in the same way"),
        (call("run"), 5, "needs the argument `command`"),
        (refusal(), 1, "refused"),
        (status(401), 1, "401"),
        (overflow(), 1, "does not fit"),
    ],
)
def test_an_unfinished_review_is_never_clean(pages, reply, requests, reason):
    result = review(pages, lambda request: reply)
    assert (result.code, result.json["status"], len(result.requests)) == (3, "failed", requests)
    assert reason in result.json["reason"]
    assert coverage(result.json) == {"pages": "error"}
    (transcript,) = result.json["conversations"]
    assert transcript["ending"] == "failed" and reason in transcript["reason"]


def test_an_accepted_call_forgives_the_rejected_ones(pages):
    turns = [*[call("run")] * 4, [call("run"), call("search", pattern="a")], *[call("run")] * 4]
    assert review(pages, script(*turns)).json["status"] == "complete"


def test_findings_survive_a_failure_and_the_turn_limit(pages):
    failed = review(pages, script(finding(), status(400), verdict=status(400)))
    assert failed.json["status"] == "failed" and len(failed.json["findings"]) == 1
    assert "no second opinion" in failed.json["notes"][0]

    endless = review(pages, script(*[finding()] * 9), config={"review": {"max_turns": 5}})
    assert (endless.code, coverage(endless.json)) == (3, {"pages": "budget"})
    assert len(endless.json["findings"]) == 1 and "max_turns" in endless.json["reason"]
    assert "three turns left" in endless.requests[4].messages[-1]


def test_thresholds_and_the_second_opinion(pages):
    def verdict(request):
        assert "Simplify" in request.prompt and "report_finding" not in request.tools
        assert list(claims_in(request)) == ["Meant", "First", "Second"]
        return [
            call("verdict", id=id, keep=title != "Meant", reason="The title says so.")
            for title, id in claims_in(request).items()
        ]

    turn = [
        finding("Meant", severity="critical"),
        finding("First", severity="high"),
        finding("Second", severity="medium"),
        finding("Slight", severity="low"),
    ]
    settings = {"min_severity": "medium", "max_comments": 1, "fail_on": "critical"}
    result = review(pages, script(turn, verdict=verdict), config={"review": settings})
    found = by_title(result.json)
    places = {title: item["disposition"] for title, item in found.items()}
    assert places == {
        "Meant": "dropped",
        "First": "inline",
        "Second": "summary",
        "Slight": "dropped",
    }
    assert "The title says so." in found["Meant"]["reason"]
    assert len({item["id"] for item in found.values()}) == 4
    assert result.code == 0 and sum(r.is_second_opinion for r in result.requests) == 1

    strict = review(pages, script(turn), config={"review": settings | {"second_opinion": False}})
    assert strict.code == 1 and not any(r.is_second_opinion for r in strict.requests)


def test_an_id_follows_the_code(pages):
    first = review(pages, script(finding())).json["findings"][0]
    pages.commit({"pages": PAGES_HEAD.replace("# pages", "\n\n# pages")})
    second = review(pages, script(finding("Other words", severity="low"))).json["findings"][0]
    assert (second["id"], second["line"]) == (first["id"], first["line"] + 2)


@pytest.mark.parametrize("warned", [True, False])
def test_a_full_context_gives_way_to_a_new_conversation(pages, warned):
    def responder(request):
        if "# Your notes" in request.prompt:
            assert "<untrusted-" in request.prompt.partition("# Your notes")[2]
            return finish()
        if "write short notes" in request.messages[-1]:
            return "NOTE: only rounding is left."
        if not warned and request.turn == 3:
            return overflow()
        return ["I wonder. " * 200, finding()]

    config = {
        "models": {"anthropic/small": {"context": 12000}},
        "review": {"second_opinion": False},
    }
    result = review(pages, responder, "--model", "anthropic/small", config=config)
    assert result.json["status"] == "complete" and len(result.json["findings"]) == 1
    last = result.requests[-1]
    assert last.turn == 0 and PAGES_QUOTE in last.prompt and "Already reported" in last.prompt
    assert ("NOTE: only rounding" in last.prompt) == warned

    (transcript,) = result.json["conversations"]
    first, *_, latest = transcript["messages"]
    assert (first["turn"], first["speaker"], first["text"][:9]) == (1, "model", "I wonder.")
    assert latest["speaker"] == "runner" and "went on from notes" in latest["text"]
    starts = [entry["started"] for entry in result.json["ledger"]]
    assert (transcript["ending"], transcript["calls"]) == ("finished", len(starts))
    assert starts == sorted(starts) and 0 < transcript["started"] <= starts[0]


def test_untrusted_text_is_no_command_and_no_key_is_printed(repo, tmp_path):
    hostile = "x\n::error::boom\r::stop-commands::y ##[error]z \x1b[2J sk-stand-in-0123456789abcdef"
    name = "a\n::error::name ##[group]"
    repo.change({}, {name: "code\n"}, hostile)
    turn = [hostile, finding(hostile, path=name, quote="code", body=hostile), finish(hostile)]
    for report_format in ("text", "json", "markdown", "sarif", "html"):
        saved = tmp_path / "report.json"
        result = review(repo, script(turn), "--report", saved, report_format=report_format)
        printed = result.stdout + result.stderr
        assert result.code == 0 and len(json.loads(saved.read_text())["findings"]) == 1
        assert not [line for line in printed.splitlines() if line.strip().startswith("::")]
        assert "##[" not in printed and "\x1b" not in printed
        assert "sk-stand-in" not in printed + saved.read_text()


def test_a_stray_nul_hides_no_file_from_a_search(repo):
    files = {"a.sh": b"# \0\nrm -rf needle\n", "logo.png": b"\x89PNG\1\2\3\4needle\5\n"}
    repo.change(files, {"b.txt": "b\n"})
    (found,) = review(repo, script(call("search", pattern="needle"))).requests[1].results
    assert sorted(found.splitlines()) == ["a.sh:2:rm -rf needle", "logo.png:1:[binary]"]
