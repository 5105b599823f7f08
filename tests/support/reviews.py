"""Local reviews of the branch `change` against `main`, with a scripted model."""

import re

from servers.models import ModelServer, call
from support.boxes import CHOSEN, write_settings
from support.program import glovebox

# A project in sh, which is quick even under emulation. The head counts a full last page twice.
PAGES_BASE = "#!/bin/sh\n# pages ITEMS SIZE\necho $(( ($1 + $2 - 1) / $2 ))\n"
PAGES_HEAD = "#!/bin/sh\n# pages ITEMS SIZE\necho $(( $1 / $2 + 1 ))\n"
PAGES_QUOTE = "echo $(( $1 / $2 + 1 ))"
PAGES_FIX = "echo $(( ($1 + $2 - 1) / $2 ))"
PAGES_SCRIPT = 'got=$(./pages 20 10)\n[ "$got" = 2 ] || { echo "got $got pages"; exit 1; }'


def finding(title="A full last page counts twice", **arguments):
    defaults = {"path": "pages", "quote": PAGES_QUOTE, "severity": "high", "body": "It is wrong."}
    return call("report_finding", title=title, **(defaults | arguments))


def finish(summary="Done."):
    return call("finish", summary=summary)


def arguments_for(repo, config=None, report_format="json"):
    arguments = ["review", "--repo", repo.path, "--base", "main", "--head", "change"]
    if config or CHOSEN:
        arguments += ["--config", write_settings(repo.path.parent, **(config or {}))]
    return [*arguments, "--format", report_format]


def review(repo, responder, *extra, config=None, protocol="anthropic", report_format="json"):
    """The result, with the model's `requests` on it."""
    with ModelServer(responder, protocol) as server:
        model = (
            [] if any(str(a).startswith("--model") for a in extra) else ["--model", server.model]
        )
        arguments = arguments_for(repo, config, report_format)
        result = glovebox(*arguments, *model, *extra, env=server.env)
    result.requests = server.requests
    return result


def by_title(report):
    return {item["title"]: item for item in report["findings"]}


def coverage(report):
    """Each file's reason, or True if it was reviewed."""
    return {item["path"]: item["reviewed"] or item["reason"] for item in report["files"]}


def outputs(report, tool=None):
    return [entry["output"] for entry in report["ledger"] if tool in (None, entry["tool"])]


def check_outputs(report, side="head"):
    """The sides run at once, so the ledger has their checks in either order."""
    checks = [entry for entry in report["ledger"] if entry["tool"] == "check"]
    return [entry["output"] for entry in checks if entry["arguments"]["side"] == side]


def claims_in(request):
    """The ids of the claims that a second opinion is to judge, by their titles."""
    heading = r"^# The claim to refute, with the id (\w+)\n\n<untrusted-\w+>\n(.*) \(\w+\), at "
    return {title: id for id, title in re.findall(heading, request.prompt, re.MULTILINE)}


def shown_files(request):
    return re.findall(r"^=== (\S+)", request.prompt, re.MULTILINE)
