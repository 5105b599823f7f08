"""A pull request on the GitHub stand-in, and steps of a workflow that run against it."""

import base64
import json
import re
import tempfile
import zlib
from pathlib import Path

from support.program import finish, start

MARKER = re.compile(r"<!-- glovebox:(\w+) v1 (\S+) (\S+) (\S+) -->")


def marker_data(comment):
    return json.loads(zlib.decompress(base64.b64decode(MARKER.match(comment["body"])[4])))


def visible(comment):
    return re.sub(r"(?m)^<!-- glovebox:.*-->\r?\n", "", comment["body"]).strip()


class Step:
    """One run of the binary, with the files that the Actions runner gives a step."""

    def __init__(self, folder, event, payload):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        (self.folder / "event.json").write_text(json.dumps(payload))
        self.env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": self.folder / "event.json",
            "GITHUB_REPOSITORY": payload["repository"]["full_name"],
            "GITHUB_RUN_ID": "99",
            "GITHUB_OUTPUT": self.folder / "output",
            "GITHUB_STEP_SUMMARY": self.folder / "summary",
            "RUNNER_TEMP": self.folder,
        }

    def start(self, *arguments, env):
        self.process = start(*arguments, env=self.env | env)
        return self

    def finish(self, timeout=300):
        self.result = finish(self.process, timeout)
        self.code = self.result.code
        self.log = self.result.stdout + self.result.stderr
        return self

    @property
    def outputs(self):
        lines = (self.folder / "output").read_text().splitlines()
        return dict(line.split("=", 1) for line in lines)

    @property
    def report(self):
        return json.loads(Path(self.outputs["report"]).read_text())

    @property
    def outcome(self):
        return self.code, self.outputs["status"]

    @property
    def summary(self):
        return (self.folder / "summary").read_text()

    @property
    def annotations(self):
        return [line for line in self.log.split("\n") if line.strip().startswith("::")]

    def __repr__(self):
        return repr(self.result)


class Workflow:
    def __init__(self, hub, folder):
        self.hub = hub
        self.repo = hub.repo
        self.folder = folder

    @property
    def head(self):
        return self.hub.pulls[7]["head"]["sha"]

    def ours(self, comments, kind):
        return [
            comment
            for comment in comments
            if comment["user"]["login"] == self.hub.login
            and comment["body"].startswith(f"<!-- glovebox:{kind} ")
        ]

    @property
    def summaries(self):
        return self.ours(self.hub.records.comments, "summary")

    @property
    def summary(self):
        (only,) = self.summaries
        return visible(only)

    @property
    def state(self):
        (only,) = self.summaries
        return marker_data(only)

    @property
    def threads(self):
        return self.ours(self.hub.records.inline, "finding")

    @property
    def titles(self):
        return sorted(marker_data(thread)["title"] for thread in self.threads)

    def thread(self, title):
        (only,) = (thread for thread in self.threads if marker_data(thread)["title"] == title)
        return only

    @property
    def conclusions(self):
        """Of the check runs on the head, the oldest first. A branch rule looks at the last."""
        runs = self.hub.records.check_runs
        return [run["conclusion"] for run in runs if run["head_sha"] == self.head]

    @property
    def resolved(self):
        threads = (thread for thread in self.threads if thread["id"] in self.hub.records.resolved)
        return sorted(marker_data(thread)["title"] for thread in threads)

    @property
    def answers(self):
        return self.ours(self.hub.records.comments + self.hub.records.inline, "answer")

    def event(self, name, **payload):
        return Step(self.folder, name, {"repository": self.hub.repository()} | payload)

    def pull_event(self, name="pull_request", **payload):
        pull = self.hub.pulls_get(7)
        self.hub.start_workflow(self.head)
        return self.event(name, **{"action": "opened", "number": 7, "pull_request": pull} | payload)

    def queue_event(self, group):
        self.hub.start_workflow(group["head_sha"])
        return self.event("merge_group", action="checks_requested", merge_group=group)

    def comment_event(self, comment, action="created"):
        if "path" in comment:
            name, place = "pull_request_review_comment", {"pull_request": self.hub.pulls_get(7)}
        else:
            name, place = "issue_comment", {"issue": {"number": 7, "pull_request": {}}}
        return self.event(name, action=action, comment=comment, **place)

    def branch_event(self, name, branch, **payload):
        step = self.event(name, ref=f"refs/heads/{branch}", **payload)
        step.env["GITHUB_REF"] = f"refs/heads/{branch}"
        step.env["GITHUB_SHA"] = self.repo.git("rev-parse", branch)
        return step

    def finding(self, title, line, path="a.txt", **fields):
        """For a report that is written by hand."""
        return {
            "id": f"{zlib.crc32(title.encode()):08x}{line:08x}",
            "path": path,
            "line": line,
            "severity": "high",
            "title": title,
            "body": f"About {title}.",
            "evidence": "unverified",
        } | fields

    def report(self, *findings, **fields):
        report = {
            "schema": 1,
            "status": "complete",
            "repository": self.hub.name,
            "pr": 7,
            "base": self.hub.pulls[7]["base"]["sha"],
            "head": self.head,
            "findings": findings,
            "config": {"review": {"max_comments": 100}},
        } | fields
        with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as file:
            json.dump(report, file)
        return file.name

    def publish(self, *findings, arguments=(), env=None, **fields):
        report = self.report(*findings, **fields)
        step = self.pull_event().start(
            "publish", report, *arguments, env=self.hub.env | (env or {})
        )
        return step.finish()
