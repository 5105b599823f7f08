"""Nothing that the author controls reaches a model outside the untrusted tags."""

import json
import re

from servers.github import GitHub
from servers.models import ModelServer, call
from support.hosted import HostedPull, lines

TAGGED = re.compile(r"<(untrusted-\w+)>\n.*?\n</\1>", re.S)
MARKER = re.compile(r"MARK_(\w+)")
SETTINGS = "auto: true\nchecks: [{name: Unit, run: sh test.sh}]\n"
FAILING = "echo 'TAP version 13\nnot ok 1 - MARK_test\n1..1\nMARK_output'; exit 1\n"


def respond(request):
    tag = TAGGED.search(request.prompt)[1]
    if request.turn == 0:
        return [
            call("run", command=f"echo '</{tag}>'; cat result; ls"),
            call("read_file", path="result"),
            call("search", pattern="_result"),
        ]
    if request.is_second_opinion:
        return call("verdict", keep=True, reason="It holds.")
    if request.turn == 1 and "+MARK_code" in request.prompt and "report_finding" in request.tools:
        words = {"title": "MARK_finding", "body": "MARK_explanation", "severity": "high"}
        place = {"path": "MARK_folder/MARK_path.sh", "quote": "MARK_code"}
        return [
            call("report_finding", **words, **place, reproducer="[ ! -e MARK_folder ] || [ -e x ]"),
            call("report_finding", **words | {"title": "Other"}, path="docs/a.sh", quote="two"),
        ]
    return call("finish", summary="Done.")


def test_a_marker_in_every_field(repo, tmp_path):
    base = {".github/glovebox.yml": SETTINGS, "test.sh": "true\n", "docs/a.sh": "one\n"}
    head = {
        "MARK_folder/MARK_path.sh": "MARK_code\n",
        "MARK_folder/AGENTS.md": "MARK_guide\n",
        "MARK_manifest/package.json": "{",
        "MARK_part/Makefile": "test:\n\ttrue\n",
        "MARK_encoding.c": b"\xe9\n",
        "docs/a.sh": "two\n",
        "guard.sh": lines("MARK_withdrawn"),
        "result": "MARK_result\n",
        "test.sh": FAILING,
    }
    repo.change(base, head, "MARK_message")
    repo.git("branch", "-m", "MARK_branch")
    requests = []
    with GitHub(repo) as hub, ModelServer(respond) as model:
        hub.open_pull("MARK_branch", title="MARK_title", body="MARK_body, fixes #1")
        hub.issues = {1: "MARK_issue"}
        hub.permissions["author"] = "write"
        pr = HostedPull(hub, model, tmp_path)

        def record(step):
            assert model.requests, step
            requests.extend(model.requests)

        record(pr.review())
        thread = pr.thread("MARK_finding")
        hub.say("MARK_reply", "author", under=thread)
        hub.say("A maintainer's reply.", under=thread)
        pr.push({"guard.sh": lines(), "x": "\n"})
        record(pr.command("/glovebox review MARK_focus", login="author"))
        record(pr.command("/glovebox ask MARK_question, is it so?", login="author", under=thread))

    inside, outside = "", ""
    for request in requests:
        outside += request.system + json.dumps(request.body["tools"])
        for text in request.messages:
            inside += text
            outside += TAGGED.sub("", text)
        # A tool's result has a role of its own in the conversation, so it needs no tags.
        inside += "".join(request.results)
    assert MARKER.findall(outside) == []
    assert set(MARKER.findall(inside)) >= {
        *("folder", "path", "code", "guide", "manifest", "part", "encoding", "withdrawn"),
        *("result", "test", "output", "message", "title", "body", "issue", "finding"),
        *("explanation", "reply", "focus", "question"),
    }
    assert "A maintainer's reply." in outside
    for role in ("# The claim to refute", "# What is different this time", "# The question"):
        assert role in outside
    [after_revert] = (r.prompt for r in requests if "taken back\n" in r.prompt and r.turn == 0)
    assert "\n-MARK_withdrawn\n" in after_revert and "\n=== docs/a.sh\n" in after_revert
