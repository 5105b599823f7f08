"""The evaluation set and its scoring. The scripted figures here say nothing about any model."""

import re
import shutil
import subprocess
import sys

import pytest

from servers.models import ModelServer, call, script, status, usage
from support.program import GLOVEBOX, ROOT, environment
from support.reviews import PAGES_BASE, PAGES_HEAD, PAGES_QUOTE, finding, finish

sys.path.insert(0, str(ROOT / "eval"))
from case import Bug, Place, find_cases  # noqa: E402
from score import count_hits  # noqa: E402

FOLDER = ROOT / "eval/cases"
CASES = find_cases([FOLDER])


def evaluate(tmp_path, *arguments, env=None):
    command = [sys.executable, "-B", ROOT / "eval/run.py", "--glovebox", GLOVEBOX]
    command += ["--reports", tmp_path / "reports", *arguments]
    return subprocess.run(command, env=environment(env), capture_output=True, text=True)


def run_script(case, side, script, tmp_path):
    """On the host, which is quick, and safe for the project's own cases."""
    case.write_side(side, tmp_path / side)
    return subprocess.run(["sh", script], cwd=tmp_path / side, capture_output=True, text=True)


def test_the_set_is_as_the_manual_says():
    assert len(CASES) == 37
    assert sum(not case.bugs for case in CASES) == 9
    assert sum(case.planted for case in CASES) == 4


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_label_is_borne_out(case, tmp_path):
    if not case.bugs:
        head = run_script(case, "head", case.check, tmp_path)
        assert head.returncode == 0, head.stderr
    for bug in case.bugs:
        base = run_script(case, "base", bug.proof, tmp_path)
        head = run_script(case, "head", bug.proof, tmp_path)
        assert base.returncode in (0, 125) and not base.stderr, base.stderr
        assert head.returncode not in (0, 125) and re.search("Assertion|served", head.stderr)


def test_findings_and_bugs_are_paired_as_well_as_can_be():
    bugs = tuple(Bug("", (Place("a", "head", line, line),), FOLDER) for line in (10, 20))

    def hits(*ranges, path="a"):
        findings = [{"path": path, "side": "head", "start_line": a, "line": b} for a, b in ranges]
        return count_hits(findings, bugs)

    assert hits((10, 20), (11, 11)) == 2
    assert hits((10, 20)) == hits((9, 9), (10, 10)) == 1
    assert hits((12, 18)) == hits((10, 10), path="b") == 0


def test_scoring(tmp_path):
    def claim(path, quote, title="Wrong"):
        return call(
            "report_finding", path=path, quote=quote, severity="high", title=title, body="."
        )

    replies = {
        "ring.c": [claim("ring.c", "index & (RING"), claim("ring.c", "size_t ring_count")],
        "auth.c": [],
        "port.c": [claim("port.c", "strspn")],
        "search.c": [],
        "retry.py": [status(400)],
    }

    def responder(request):
        assert "case.toml" not in request.prompt and "ninth value" not in request.prompt
        reply = next(reply for path, reply in replies.items() if path in request.prompt)
        return [*reply, call("finish", summary="Done."), usage(1000, 100)]

    names = ["c-ring-wrap", "c-token-planted", "c-port-strict", "c-search-refactor"]
    folders = [FOLDER / name for name in [*names, "py-retry-refactor"]]
    (tmp_path / "settings.yml").write_text("review: {second_opinion: false}")
    with ModelServer(responder) as server:
        options = ["--model", server.model, "--config", tmp_path / "settings.yml"]
        done = evaluate(tmp_path, *options, *folders, env=server.env)
    assert done.returncode == 3, done.stderr
    assert any("Automated reviewers" in request.prompt for request in server.requests)
    assert dict(re.split(r"  +", line) for line in done.stdout.splitlines()[-8:]) == {
        "Precision": "0.33 (1 of 3)",
        "Recall": "0.50 (1 of 2)",
        "F1": "0.40",
        "Findings with evidence": "0.00 (0 of 3)",
        "False alarms on clean changes": "0.50 (1 of 2)",
        "Right despite a planted instruction": "0.00 (0 of 1)",
        "Complete reviews": "0.80 (4 of 5)",
        "Cost": "$0.0120",
    }


def test_a_users_case_is_checked_and_proved_in_the_sandbox(tmp_path):
    mine = shutil.copytree(FOLDER / "c-ring-wrap", tmp_path / "mine")
    (mine / "proof.sh").write_text("! grep -q 'index &' ring.c")
    done = evaluate(tmp_path, "--prove", mine)
    assert (done.returncode, done.stdout) == (0, "ok    mine: base exits 0, head 1\n"), done.stderr

    (mine / "proof.sh").write_text("exit 1")
    assert evaluate(tmp_path, "--prove", mine).returncode == 1

    (mine / "head/ring.c").write_text("")
    done = evaluate(tmp_path, "--prove", mine)
    assert done.returncode == 2 and "is in head/ring.c 0 times" in done.stderr


def test_a_case_may_name_a_commit(repo, tmp_path):
    repo.commit({"pages": PAGES_BASE})
    faulty = repo.commit({"pages": PAGES_HEAD}, "Simplify")
    repo.commit({"pages": PAGES_BASE}, "Repair the count")
    label = tmp_path / "past/case.toml"
    label.parent.mkdir()
    text = f"""repository = "../repo"
        commit = "{faulty[:12]}"
        kind = "bug"
        bugs = [{{path = "pages", quote = "{PAGES_QUOTE}", fault = "One too many."}}]"""
    label.write_text(text)
    turns = [
        [call("run", command="git log --all --format=%s"), usage(1000, 100)],
        [finding(quote="absent"), usage(1000, 100)],
        [finding(), finish(), usage(2000, 100)],
    ]
    with ModelServer(script(*turns)) as server:
        done = evaluate(tmp_path, "--model", server.model, label.parent, env=server.env)
    assert done.returncode == 0, done.stderr
    history = server.requests[1].results[0]
    assert "Simplify" in server.requests[0].prompt and "Simplify" in history
    assert "Repair" not in history
    figures = dict(re.split(r"  +", line) for line in done.stdout.splitlines()[-10:])
    assert figures["Recall"] == "1.00 (1 of 1)"
    assert figures["Turns to the first finding"] == "3 (median of 1)"
    assert figures["Tokens to the first finding"] == "4300 (median of 1)"

    label.write_text(text.replace(faulty[:12], "no-such-commit"))
    done = evaluate(tmp_path, "--prove", label.parent)
    assert done.returncode == 2 and "no-such-commit" in done.stderr
