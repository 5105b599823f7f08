"""A pull request with a model that finds exactly the faults that a test plants in it.

An added line with BUG-name is a finding titled "name". PROVEN-name comes with a reproducer, which
fails while that line is there. FAR-name is about the file's first line, outside the diff.
"""

import contextlib
import re

from servers.github import GitHub
from servers.models import ModelServer, call
from support.workflow import Workflow

PLANTED = re.compile(r"(?m)^=== (\S+)|^\+(.*(BUG|PROVEN|FAR)-(\w+).*)$")


def lines(*last):
    return "".join(f"{line}\n" for line in [*(f"line {n}" for n in range(1, 9)), *last])


def planted_findings(prompt):
    for heading, quote, kind, name in PLANTED.findall(prompt):
        if heading:
            path = heading
            continue
        finding = {"path": path, "quote": quote, "severity": "high", "title": name}
        if kind == "PROVEN":
            finding |= {"reproducer": f"! grep PROVEN-{name} {path}", "expect": name}
        elif kind == "FAR":
            finding["quote"] = "line 1"
        yield call("report_finding", **finding, body=f"Mind {name}.")


def find_planted(request):
    if request.is_second_opinion:
        return call("verdict", keep=True, reason="It holds.")
    if "report_finding" not in request.tools:
        if request.turn == 0 and "in the sandbox" in request.prompt.partition("# The question")[2]:
            return call("run", command="echo $((6 * 7))")
        return call("finish", summary=f"The answer, @team. {' '.join(request.results)}")
    findings = list(planted_findings(request.prompt)) if request.turn == 0 else []
    return findings or call("finish", summary="Read it all.")


class HostedPull(Workflow):
    def __init__(self, hub, model, folder):
        super().__init__(hub, folder)
        self.model = model
        self.env = hub.env | model.env

    def start(self, step, *arguments, env=None):
        self.model.requests.clear()
        self.hub.requests.clear()
        return step.start("review", *arguments, env=self.env | (env or {}))

    def run(self, step, *arguments, env=None):
        return self.start(step, *arguments, env=env).finish()

    def review(self, *arguments, env=None):
        return self.run(self.pull_event(), *arguments, env=env)

    def command(self, text, **where):
        return self.run(self.comment_event(self.hub.say(text, **where)))

    def remember_all(self, *findings, **fields):
        """Publishes a review of every file. Until a file changes, later reviews need no VM."""
        paths = (file["filename"] for file in self.hub.files(7))
        files = [{"path": path, "reviewed": True, "patch_id": "recomputed"} for path in paths]
        self.env["GLOVEBOX_CACHE"] = self.folder / "cache without an image"
        step = self.publish(*findings, files=files, **fields)
        assert step.outputs["status"] == "complete", step

    def push(self, files):
        self.repo.commit(files)
        self.hub.push()

    def open_passing_pull(self, number, files):
        """Another pull request into main, whose review was clean."""
        branch = f"change-{number}"
        self.repo.git("checkout", "-qb", branch, "main")
        self.repo.commit(files)
        self.repo.git("checkout", "-q", "change")
        self.hub.open_pull(branch, number)
        head = self.hub.pulls[number]["head"]["sha"]
        self.hub.post_status(self.hub.login, head, "Glovebox", "success", "No findings")

    def rebase(self, files):
        """Moves main on by `files`, and force-pushes the branch on top of it."""
        self.repo.git("checkout", "-q", "main")
        self.repo.commit(files)
        self.repo.git("rebase", "-q", "main", "change")
        self.hub.push()

    def config(self, text):
        (self.folder / "config.yml").write_text(text)
        return "--config", self.folder / "config.yml"

    @property
    def prompts(self):
        reviews = (request for request in self.model.requests if not request.is_second_opinion)
        return "\n".join(request.prompt for request in reviews if request.turn == 0)


@contextlib.contextmanager
def hosted_pull(repo, folder, tls=None):
    """Pull request 7 adds the fault `first` to a.txt, and a clean line to b.txt."""
    repo.change(
        {"a.txt": lines(), "b.txt": lines()},
        {"a.txt": lines("BUG-first"), "b.txt": lines("harmless")},
    )
    with GitHub(repo, tls=tls) as hub, ModelServer(find_planted, tls=tls) as model:
        hub.open_pull("change")
        yield HostedPull(hub, model, folder)
