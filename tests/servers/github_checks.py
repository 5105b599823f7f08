"""Commit statuses, check runs and their suites, a branch rule that requires one, and a merge queue.

That a check run can vanish is from users' reports. The rest follows GitHub's documentation.
"""

from .github_api import Api, Refusal, user
from .github_diff import BODY_MAX

ACTIONS = "github-actions[bot]"
DESCRIPTION_MAX = 140
STATUSES_MAX = 1000  # for one commit and context
PASSING = ("success", "neutral", "skipped")


class Checks(Api):
    def __init__(self, repo, name):
        super().__init__(repo, name)
        self.suites = []  # (commit, workflow) for each run of a workflow, the oldest first
        self.queue = []
        self.unreadable = set()  # of "statuses" and "checks", as in a private repository

    def require_commit(self, commit):
        if self.repo.git("cat-file", "--batch-check", stdin=commit.encode()).endswith("missing"):
            raise Refusal(422, f"No commit found for SHA: {commit}")

    def require_reading(self, permission):
        if permission in self.unreadable:
            raise Refusal(403, "Resource not accessible by integration")

    def start_workflow(self, commit, workflow="Glovebox"):
        self.suites.append((commit, workflow))

    def checks_create(self, **run):
        if not self.login.endswith("[bot]"):
            raise Refusal(403, "You must authenticate via a GitHub App.")
        self.require_commit(run["head_sha"])
        assert run["status"] == "completed", "a killed job would leave it in progress"
        assert len(run["output"]["summary"]) < BODY_MAX
        # With the job's token it joins the commit's oldest suite, whichever run that token is of.
        suites = (n for n, (commit, _) in enumerate(self.suites) if commit == run["head_sha"])
        suite = next(suites, None) if self.login == ACTIONS else None
        app = {"slug": self.login.removesuffix("[bot]")}
        return self.add(self.records.check_runs, self.login, None, suite=suite, app=app, **run)

    def checks_list_for_ref(self, ref, check_name, filter):
        assert filter == "all"
        self.require_reading("checks")
        runs = self.listed(self.records.check_runs, None)
        runs = [run for run in runs if (run["head_sha"], run["name"]) == (ref, check_name)]
        return {"total_count": len(runs), "check_runs": runs[::-1]}

    def statuses_of(self, commit, name):
        return [
            status
            for status in self.records.statuses
            if status["sha"] == commit and status["context"].lower() == name.lower()
        ]

    def post_status(self, login, sha, context, state, description="", target_url=None):
        self.require_commit(sha)
        problems = {
            "description is too long (maximum is 140 characters)": len(description)
            > DESCRIPTION_MAX,
            "description doesn't accept 4-byte Unicode": max(description, default="") > "\uffff",
            "This SHA and context has reached the maximum number of statuses.": len(
                self.statuses_of(sha, context)
            )
            >= STATUSES_MAX,
        }
        if errors := [{"message": text} for text, applies in problems.items() if applies]:
            raise Refusal(422, "Validation Failed", errors)
        fields = {"sha": sha, "context": context, "state": state, "description": description}
        fields |= {"target_url": target_url, "creator": user(login)}
        return self.add(self.records.statuses, login, None, **fields)

    def repos_create_commit_status(self, **status):
        assert status["state"] != "pending", "a killed job would take back an earlier result"
        return self.post_status(self.login, **status)

    def repos_list_commit_statuses_for_ref(self, ref):
        self.require_reading("statuses")
        return [status for status in self.records.statuses[::-1] if status["sha"] == ref]

    def is_shown(self, run):
        """The merge box shows only each workflow's newest suite."""
        suite = run["suite"]
        return suite is None or self.suites[suite] not in self.suites[suite + 1 :]

    def required_check(self, commit, name="Glovebox"):
        """What a branch rule sees. If the name has a status and a check run, both must pass."""
        runs = [
            run["conclusion"]
            for run in self.records.check_runs
            if (run["head_sha"], run["name"]) == (commit, name) and self.is_shown(run)
        ]
        newest = runs[-1:] + [status["state"] for status in self.statuses_of(commit, name)[-1:]]
        if not newest:
            return "waiting"
        return "passed" if all(result in PASSING for result in newest) else "failed"

    def enqueue(self, number, squash=False):
        """Builds the pull request on the entry ahead of it, and returns the event's `merge_group`.

        No rule is checked, as someone may bypass or forge it.
        """
        pull = self.pulls_get(number)
        branch, head = pull["base"]["ref"], pull["head"]["sha"]
        ahead = [entry["commit"] for entry in self.queue if entry["branch"] == branch]
        parent = ahead[-1] if ahead else self.repo.git("rev-parse", branch)
        tree = self.repo.git("merge-tree", "--write-tree", parent, head)
        parents = ["-p", parent] + ["-p", head] * (not squash)
        commit = self.repo.git("commit-tree", tree, *parents, "-m", f"Merge #{number}")
        ref = f"refs/heads/gh-readonly-queue/{branch}/pr-{number}-{parent}"
        self.repo.git("update-ref", ref, commit)
        self.queue.append({"branch": branch, "number": number, "commit": commit})
        return {
            "head_sha": commit,
            "head_ref": ref,
            "base_sha": parent,
            "base_ref": f"refs/heads/{branch}",
        }

    def merge_from_queue(self):
        """Merges all up to the last entry that passed, as a queue does that lets the entries ahead
        of it fail. Returns their numbers."""
        results = [self.required_check(entry["commit"]) == "passed" for entry in self.queue]
        count = max((n + 1 for n, passed in enumerate(results) if passed), default=0)
        merged, self.queue = self.queue[:count], self.queue[count:]
        for entry in merged:
            self.repo.git("update-ref", f"refs/heads/{entry['branch']}", entry["commit"])
            self.pulls[entry["number"]]["state"] = "closed"
        return [entry["number"] for entry in merged]

    def queue_entry(self, position, entry):
        pull = self.pulls_get(entry["number"])
        return {
            "position": position,
            "headCommit": {"oid": entry["commit"]},
            "pullRequest": {
                "number": pull["number"],
                "headRefOid": pull["head"]["sha"],
                "isCrossRepository": pull["head"]["repo"] != self.repository(),
                "author": {"login": pull["user"]["login"].removesuffix("[bot]")},
            },
        }

    def merge_queue(self, branch):
        entries = (entry for entry in self.queue if entry["branch"] == branch)
        nodes = [self.queue_entry(n, entry) for n, entry in enumerate(entries, 1)]
        return {"entries": lambda first: {"nodes": nodes[:first]}}

    def graphql_root(self):
        root = super().graphql_root()
        queue = {"mergeQueue": self.merge_queue}
        return root | {"repository": lambda **name: root["repository"](**name) | queue}
