"""One repository's pull requests and comments. A method is named for its OpenAPI operation."""

from dataclasses import dataclass, field
from functools import partial

from .github_diff import BODY_MAX, TOO_LONG, changed_files, comment_problem

FIRST_ID = 5_000_000_000  # past 32 bits, as the real ones are


class Refusal(Exception):
    def __init__(self, status, message, errors=None):
        self.status = status
        self.body = {"message": message, "status": str(status)}
        if errors:
            self.body["errors"] = errors


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def find(items, id):
    for item in items:
        if item["id"] == id:
            return item
    raise Refusal(404, "Not Found")


def with_node_id(comment):
    return comment | {"node_id": f"IC_{comment['id']}"}


def check_length(body):
    if len(body) > BODY_MAX:
        raise Refusal(422, "Validation Failed", [{"code": "unprocessable", "message": TOO_LONG}])


@dataclass
class Records:
    """All that a request can change, so a deep copy is a snapshot."""

    comments: list = field(default_factory=list)
    inline: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    reactions: list = field(default_factory=list)
    check_runs: list = field(default_factory=list)
    statuses: list = field(default_factory=list)
    resolved: set = field(default_factory=set)  # the id of each such thread's first comment
    edits: dict = field(default_factory=dict)  # by id, an edited comment's texts, oldest first
    next_id: int = FIRST_ID


class Api:
    def __init__(self, repo, name):
        self.repo = repo
        self.name = name
        self.records = Records()
        self.pulls = {}
        self.issues = {}  # a number to its text
        self.moved_issues = set()  # now in another repository
        self.login = "github-actions[bot]"  # whose token it is
        self.permissions = {"maintainer": "write", "owner": "admin"}
        self.may_write = {"pull-requests"}  # the token's; also "statuses", "checks" and "contents"
        self.read_only = False
        self.page_size_max = 100
        self.listed_through = None  # while the lists lag, the id of the newest item in them
        self.wording = "new"
        self.pending_review = False
        self._files = {}

    def repository(self, name=None):
        return {"full_name": name or self.name, "default_branch": "main"}

    def open_pull(self, branch, number=7, base="main", fork=False, author="author", **fields):
        self.pulls[number] = {
            "number": number,
            "state": "open",
            "draft": False,
            "title": "Change things",
            "body": None,
            "user": user(author),
            "labels": [],
            "head": {"ref": branch, "repo": self.repository("fork/project" if fork else None)},
            "base": {"ref": base, "sha": self.repo.git("rev-parse", base)},
        } | fields
        self.push(branch, number)

    def push(self, revision="HEAD", number=7):
        commit = self.repo.git("rev-parse", revision)
        self.repo.git("update-ref", f"refs/pull/{number}/head", commit)
        self.pulls[number]["head"]["sha"] = commit

    def add(self, items, login, number, **fields):
        self.records.next_id += 1
        items.append({"id": self.records.next_id, "user": user(login), "number": number} | fields)
        return items[-1]

    def say(self, body, login="maintainer", number=7, under=None):
        """A comment in the conversation, or a reply to the inline comment `under`."""
        if not under:
            return self.add(self.records.comments, login, number, body=body)
        place = {"path": under["path"], "in_reply_to_id": under["id"]}
        return self.add(self.records.inline, login, number, body=body, **place)

    def files(self, number):
        pull = self.pulls_get(number)
        key = (pull["base"]["ref"], pull["head"]["sha"])
        if key not in self._files:
            self._files[key] = changed_files(self.repo, *key)
        return self._files[key]

    def problems(self, number, commit, comments):
        if commit not in self.repo.git("rev-list", f"refs/pull/{number}/head").split():
            return ["The commitOID is not part of the pull request"]
        if self.pending_review:
            return ["User can only have one pending review per pull request"]
        found = (comment_problem(comment, self.files(number), self.wording) for comment in comments)
        return [problem for problem in found if problem]

    def require(self, *permissions):
        if self.read_only or not self.may_write.issuperset(permissions):
            raise Refusal(403, "Resource not accessible by integration")

    def listed(self, items, number):
        newest = self.listed_through or self.records.next_id
        return [item for item in items if item["number"] == number and item["id"] <= newest]

    def users_get_authenticated(self):
        if self.login.endswith("[bot]"):
            raise Refusal(403, "Resource not accessible by integration")
        return user(self.login)

    def repos_get_collaborator_permission_level(self, username):
        return {"permission": self.permissions.get(username, "read")}

    def pulls_get(self, pull_number):
        if pull_number not in self.pulls:
            raise Refusal(404, "Not Found")
        pull = self.pulls[pull_number]
        head = pull["head"]
        if head["repo"] and not head["repo"]["full_name"].startswith("fork/"):
            head = head | {"repo": self.repository()}
        return pull | {"head": dict(head), "base": pull["base"] | {"repo": self.repository()}}

    def pulls_list(self, state, head):
        pulls = map(self.pulls_get, self.pulls)
        return [
            pull
            for pull in pulls
            if pull["state"] == state
            and head == f"{pull['head']['repo']['full_name'].split('/')[0]}:{pull['head']['ref']}"
        ]

    def pulls_list_files(self, pull_number):
        return self.files(pull_number)

    def pulls_list_reviews(self, pull_number):
        return self.listed(self.records.reviews, pull_number)

    def pulls_create_review(self, pull_number, commit_id, event, body, comments):
        assert event == "COMMENT", "Glovebox neither approves nor blocks"
        problems = self.problems(pull_number, commit_id, comments)
        if problems or len(body) > BODY_MAX:
            raise Refusal(422, "Unprocessable Entity", [" and ".join(problems) or TOO_LONG])
        for comment in comments:
            self.add(self.records.inline, self.login, pull_number, commit_id=commit_id, **comment)
        return self.add(self.records.reviews, self.login, pull_number, body=body)

    def pulls_list_review_comments(self, pull_number):
        return self.listed(self.records.inline, pull_number)

    def comment_url(self, comment):
        pull = f"https://git.example.com/{self.name}/pull/{comment['number']}"
        return f"{pull}#discussion_r{comment['id']}"

    def pulls_list_review_comments_for_repo(self, sort, direction):
        assert (sort, direction) == ("updated", "desc")
        newest_first = reversed(self.records.inline)
        return [comment | {"html_url": self.comment_url(comment)} for comment in newest_first]

    def issues_get(self, issue_number):
        if issue_number not in self.issues:
            raise Refusal(404, "Not Found")
        home = "octo/private" if issue_number in self.moved_issues else self.name
        url = f"https://git.example.com/api/v3/repos/{home}"
        return {"title": "An issue", "body": self.issues[issue_number], "repository_url": url}

    def pulls_create_review_comment(self, pull_number, **comment):
        if problems := self.problems(pull_number, comment["commit_id"], [comment]):
            raise Refusal(422, "Validation Failed", [{"code": "custom", "message": problems[0]}])
        return self.add(self.records.inline, self.login, pull_number, **comment)

    def pulls_create_reply_for_review_comment(self, pull_number, comment_id, body):
        check_length(body)
        first = find(self.records.inline, comment_id)
        assert "in_reply_to_id" not in first, "a reply goes to a thread's first comment"
        return self.say(body, self.login, pull_number, under=first)

    def edit(self, items, id, body):
        check_length(body)
        comment = find(items, id)
        assert comment["user"]["login"] == self.login, "that comment is someone else's"
        if body != comment["body"]:
            self.records.edits.setdefault(id, [comment["body"]]).append(body)
        comment["body"] = body
        return comment

    def pulls_update_review_comment(self, comment_id, body):
        return self.edit(self.records.inline, comment_id, body)

    def pulls_delete_review_comment(self, comment_id):
        self.records.inline.remove(self.edit(self.records.inline, comment_id, ""))

    def issues_list_comments(self, issue_number):
        return [with_node_id(item) for item in self.listed(self.records.comments, issue_number)]

    def issues_get_comment(self, comment_id):
        return find(self.records.comments, comment_id)

    def issues_create_comment(self, issue_number, body):
        check_length(body)
        self.pulls_get(issue_number)
        return with_node_id(self.say(body, self.login, issue_number))

    def issues_update_comment(self, comment_id, body):
        return self.edit(self.records.comments, comment_id, body)

    def issues_delete_comment(self, comment_id):
        self.records.comments.remove(self.edit(self.records.comments, comment_id, ""))

    def react(self, comment, content):
        if (comment["id"], content) not in self.records.reactions:
            self.records.reactions.append((comment["id"], content))
        return {"content": content}

    def reactions_create_for_issue_comment(self, comment_id, content):
        return self.react(find(self.records.comments, comment_id), content)

    def reactions_create_for_pull_request_review_comment(self, comment_id, content):
        return self.react(find(self.records.inline, comment_id), content)

    def review_thread(self, first_comment):
        id = first_comment["id"]
        return {
            "id": f"PRRT_{id}",
            "isResolved": id in self.records.resolved,
            "comments": lambda first: {"nodes": [{"fullDatabaseId": str(id)}]},
        }

    def review_threads(self, number, first, after):
        assert 1 <= first <= 100
        comments = self.listed(self.records.inline, number)
        threads = [self.review_thread(item) for item in comments if "in_reply_to_id" not in item]
        start = int(after or 0)
        end = start + min(first, self.page_size_max)
        page = {"hasNextPage": end < len(threads), "endCursor": str(end)}
        return {"nodes": threads[start:end], "pageInfo": page}

    def change_thread(self, change, thread_id):
        self.require("pull-requests", "contents")
        comment = find(self.records.inline, int(thread_id.removeprefix("PRRT_")))
        assert comment["user"]["login"] == self.login, "that thread is someone else's"
        change(comment["id"])
        return {"thread": self.review_thread(comment)}

    def comment_node(self, id):
        """The edits come newest first, each with the whole text. The oldest is the creation."""
        comment = find(self.records.comments, int(id.removeprefix("IC_")))
        edits = [{"diff": text} for text in reversed(self.records.edits.get(comment["id"], []))]
        return {"userContentEdits": lambda first: {"nodes": edits[:first]}}

    def graphql_root(self):
        def repository(owner, name):
            if f"{owner}/{name}".lower() != self.name.lower():
                raise Refusal(404, "Could not resolve to a Repository")
            return {
                "pullRequest": lambda number: {
                    "reviewThreads": partial(self.review_threads, number)
                }
            }

        resolved = self.records.resolved
        return {
            "viewer": {"login": self.login},
            "node": self.comment_node,
            "repository": repository,
            "resolveReviewThread": lambda input: self.change_thread(
                resolved.add, input["threadId"]
            ),
            "unresolveReviewThread": lambda input: self.change_thread(
                resolved.discard, input["threadId"]
            ),
        }
