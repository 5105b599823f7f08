"""The npm package `ms`, from 2.0.0 to 2.1.1, where ms('3-4h') wrongly became three hours."""

import tarfile
from pathlib import Path

from servers.github import GitHub
from servers.models import ModelServer, call, script
from support.boxes import CHOSEN, write_settings
from support.downloads import npm_archive
from support.reviews import finding
from support.workflow import Workflow, visible

SHOW = """node -p "require('./')('3-4h')\""""
# The reproducer needs what `setup` left, in a VM that did not run `setup` itself.
SETUP = "echo ready >/dev/shm/set-up"
REPRODUCER = f"""[ -s /dev/shm/set-up ] && got=$({SHOW}) || exit 125
[ "$got" = undefined ] || {{ echo "ms('3-4h') gave $got"; exit 1; }}"""


def release(version):
    with tarfile.open(npm_archive("ms", version)) as archive:
        return {
            member.name.removeprefix("package/"): archive.extractfile(member).read()
            for member in archive
            if member.isfile()
        }


def test_a_pull_request_ends_in_a_proved_comment_on_the_line(repo, tmp_path):
    head = release("2.1.1")
    repo.change(release("2.0.0"), head, "Support negative numbers and weeks")
    lines = head["index.js"].decode().splitlines()
    (line,) = (text for text in lines if "var match = " in text)

    def report(request):
        assert request.results == ["exit code 0\n10800000\n"]
        return finding(
            "A range such as '3-4h' parses as three hours",
            path="index.js",
            quote=line,
            suggestion=line.replace(r"(?:\d+)?\-?\d?\.?\d+", r"-?(?:\d+)?\.?\d+"),
            reproducer=REPRODUCER,
            expect="gave 10800000",
        )

    with GitHub(repo) as hub, ModelServer(script(call("run", command=SHOW), report)) as model:
        hub.open_pull("change")
        pr = Workflow(hub, tmp_path)
        flags = ["--config", write_settings(tmp_path, setup=SETUP)]
        step = pr.pull_event().start("review", *flags, env=hub.env | model.env).finish()

    assert step.outcome == (0, "complete"), step
    assert step.report["sandbox"]["vmm"] == CHOSEN.get("vmm", "qemu")
    (item,) = step.report["findings"]
    assert (item["evidence"], item["fix_verified"]) == ("regression", True)
    setups = [entry["arguments"] for entry in step.report["ledger"] if entry["tool"] == "setup"]
    assert sorted(arguments["side"] for arguments in setups) == ["base", "head"]
    (comment,) = pr.threads
    assert (comment["path"], comment["line"]) == ("index.js", lines.index(line) + 1)
    assert "```suggestion\n  var match = /^(-?" in visible(comment)
    assert "gave 10800000" in visible(comment) and item["title"] in pr.summary
    page = Path(step.outputs["html"]).read_text()
    diff = page[page.index('id="changes"') : page.index('id="timeline"')]
    assert diff.rindex("var match = ") > diff.index('id="finding-1"') > diff.index("var match = ")
    assert "<h1>1 finding</h1>" in page and "gave 10800000" in diff
