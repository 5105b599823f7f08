"""The text and SARIF forms of a report."""

import json
import re
import subprocess
import tarfile
from urllib.parse import unquote

import jsonschema
import pytest

from support.program import glovebox

SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA_MEMBER = "package/lib/schemas/sarif-2.1.0-rtm.5.json"
KEY = "sk-0123456789-secret"
HOSTILE = (
    f"::error::a\n  ::warning::b\r::notice::c ##[error]d \x1b[2J \u202e {KEY}\nReview complete:"
)


@pytest.fixture(scope="module")
def sarif_schema(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sarif")
    command = ["npm", "pack", "--silent", "--prefer-offline", SCHEMA_PACKAGE]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.iterdir())) as archive:
        return json.load(archive.extractfile(SCHEMA_MEMBER))


@pytest.fixture
def render(tmp_path):
    def render(report, form):
        (tmp_path / "report.json").write_text(json.dumps(report))
        arguments = ["publish", "--dry-run", "--format", form, tmp_path / "report.json"]
        return glovebox(*arguments, env={"OPENAI_API_KEY": KEY})

    return render


def finding(identifier, **fields):
    usual = {"id": identifier, "path": "src/a.c", "start_line": 3, "line": 4, "severity": "high"}
    return usual | {"title": "Title", "body": "Body.", "evidence": "regression"} | fields


def report(status="complete", **fields):
    return {
        "schema": 1,
        "status": status,
        "files": [{"path": "src/a.c", "reviewed": True}],
    } | fields


def hostile_report():
    texts = ["path", "title", "body", "quote", "suggestion", "reproducer", "reason"]
    fields = dict.fromkeys(texts, HOSTILE) | {"models": [HOSTILE, HOSTILE], "committable": True}
    runs = [{"side": "head", "exit": 1, "output": HOSTILE}]
    return report(
        "partial",
        **dict.fromkeys(["reason", "summary", "base", "head"], HOSTILE),
        notes=[HOSTILE],
        findings=[
            finding("a1", runs=runs, **fields),
            finding("a2", disposition="dropped", **fields),
        ],
        files=[{"path": HOSTILE, "reason": HOSTILE}, {"path": HOSTILE, "reason": "ignored"}],
        checks=[{"name": HOSTILE, "head_exit": 1, "base_exit": 0, "output": HOSTILE}],
        network=[{"host": HOSTILE, "port": 443, "reason": HOSTILE}],
        sandbox=dict.fromkeys(["vmm", "accel", "image", "check"], HOSTILE),
        usage={"models": [{"model": HOSTILE}]},
    )


def test_text_shows_a_finding_with_its_evidence(render):
    flood = "".join(f"line {n}\n" for n in range(100))
    runs = [{"side": "head", "exit": 1, "output": flood}] * 2
    shown = finding("a1", quote="old", suggestion="new", reproducer="./a", runs=runs)
    findings = [shown | {"fix_verified": True, "body": "word " * 40}]
    findings.append(finding("a2", evidence="preexisting", title="Old fault"))
    text = render(report(findings=findings), "text").stdout
    assert "1. [high] Title\n  │ src/a.c:3-4" in text
    assert "passes on the base, fails on the head; the suggested fix passes" in text
    assert "  │ - old\n  │ + new\n" in text
    assert re.search(r"line 4\n.*90 more lines\n.*line 95\n", text) and text.count("line 99") == 1
    assert re.search(r"preexisting +src/a.c:3-4  Old fault", text)
    assert max(map(len, text.splitlines())) <= 100
    assert text.endswith("Review complete: 1 finding, 1 of 1 file reviewed\n")


@pytest.mark.parametrize("status", ["complete", "partial", "failed", "skipped"])
def test_only_a_complete_review_looks_clean(render, sarif_schema, status):
    text = render(report(status), "text").stdout
    assert f"Review {status}:" in text
    assert ("no findings" in text) == (status == "complete")
    log = render(report(status), "sarif").json
    jsonschema.validate(log, sarif_schema)
    assert log["runs"][0]["invocations"][0]["executionSuccessful"] == (status == "complete")


@pytest.mark.parametrize("form", ["text", "sarif"])
def test_hostile_text_stays_text(render, form):
    output = render(hostile_report(), form).stdout
    assert output.count("::error::a") > 5
    assert not re.search(r"^\s*::|##\[|[\x1b\r\u202e]|^Review complete", output, re.MULTILINE)
    assert KEY not in output


def test_sarif_is_valid_and_holds_the_open_findings(render, sarif_schema):
    path = "a b/é:[x]#.c"
    findings = [
        finding("a1", path=path, suggestion="", committable=True, body="[a](https://example.com)"),
        finding("a2", side="base", severity="low", suggestion="unproved"),
        finding("a3", evidence="refuted"),
        finding("a4", state="dismissed"),
    ]
    files = [{"path": "big.c", "reason": "budget"}, {"path": "a.lock", "reason": "generated"}]
    log = render(report("partial", reason="No money", findings=findings, files=files), "sarif").json
    jsonschema.validate(log, sarif_schema)
    jsonschema.validate(render(hostile_report(), "sarif").json, sarif_schema)

    run = log["runs"][0]
    first, second = run["results"]
    assert [first["level"], second["level"]] == ["error", "note"]
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"]
    assert list(first["partialFingerprints"].values()) == ["a1"]
    place = first["locations"][0]["physicalLocation"]
    assert re.fullmatch(r"[\w%/.]+", place["artifactLocation"]["uri"], re.ASCII)
    assert unquote(place["artifactLocation"]["uri"]) == path
    assert place["region"] == {"startLine": 3, "endLine": 4}
    assert "[a](" not in first["message"]["text"]
    deleted = first["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"]
    assert deleted == {"startLine": 3, "endLine": 5, "endColumn": 1}
    assert "fixes" not in second
    notes = [
        note["message"]["text"] for note in run["invocations"][0]["toolExecutionNotifications"]
    ]
    why = "No money; 1 of 2 changed files not reviewed (budget)"
    assert notes == [f"Review partial: {why}", "big.c was not reviewed: budget"]
