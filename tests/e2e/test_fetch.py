"""Fetching over smart HTTP, from servers that behave and servers that do not."""

import threading

import pytest

from servers.github import GitHub
from servers.models import ModelServer, script
from support.program import glovebox
from support.workflow import Workflow


class Server(GitHub):
    """`interfere` may answer a git request in the place of git, or change git's answer."""

    def interfere(self, method, url, serve):
        return serve()

    def serve_git(self, method, url, headers, data):
        return self.interfere(
            method, url, lambda: GitHub.serve_git(self, method, url, headers, data)
        )

    def preview(self, *extra, base="main", head="change", name=None, env=None):
        address = f"{self.url}/{name or self.name}.git"
        arguments = ["--repo", address, "--base", base, "--head", head, "--format", "json"]
        return glovebox("review", *arguments, "--preview", *extra, env=self.env | (env or {}))


@pytest.fixture
def server(repo):
    repo.commit({"a": "0\n"})
    with Server(repo.change({"a": "1\n"}, {"b": "2\n"})) as started:
        yield started


def test_revisions_of_every_kind(server):
    repo = server.repo
    repo.git("tag", "-a", "-m", "A release", "v1", "main")
    repo.git("branch", "fix/#12-(é)", "change")
    main, change = repo.git("rev-parse", "main", "change").split()
    for base, head in [("v1", "fix/#12-(é)"), (main, "refs/heads/change"), ("HEAD~1", change[:9])]:
        report = server.preview(base=base, head=head).json
        assert (report["base"], report["head"]) == (main, change)
    absent = server.preview(head="absent")
    assert absent.code == 2 and "called absent" in absent.stderr


def test_a_distant_merge_base_is_found(server):
    fork = server.repo.git("rev-parse", "main")
    server.repo.add_commits("main", 70)
    report = server.preview().json
    assert (report["base"], report["merge"]["state"]) == (fork, "tested")
    server.repo.add_commits("change", 1100)
    report = server.preview().json
    assert (report["base"], [item["path"] for item in report["files"]]) == (
        fork,
        ["b", "change.txt"],
    )


def test_the_token_goes_only_to_its_own_server(server):
    stranger = server.preview(env={"GITHUB_SERVER_URL": "https://github.example.com"})
    assert stranger.code == 2 and "401" in stranger.stderr and "GITHUB_TOKEN" in stranger.stderr

    def move(target):
        def interfere(method, url, serve):
            if not url.path.startswith("/old/name"):
                return serve()
            return 301, {"location": f"{target}/{server.name}.git/info/refs?{url.query}"}, b""

        server.interfere = interfere
        return server.preview(name="old/name")

    assert move(server.url).code == 0
    with Server(server.repo) as other:
        assert "redirects to" in move(other.url).json["reason"] and other.git_requests == []


def test_a_login_in_the_address_is_used_and_never_shown(server):
    address = server.url.replace("//", f"//x-access-token:{server.token}@") + f"/{server.name}.git"
    result = glovebox(
        "review", "--repo", address, "--base", "main", "--preview", "--format", "json"
    )
    assert result.code == 0 and server.token not in result.stdout + result.stderr


def test_a_passing_fault_is_retried(server):
    faults = {"GET", "POST"}

    def interfere(method, url, serve):
        if method not in faults:
            return serve()
        faults.remove(method)
        return 502, {}, b"<html>"

    server.interfere = interfere
    assert server.preview().code == 0 and not faults


@pytest.mark.parametrize("kind", ["cut", "not git", "stalled"])
def test_a_broken_server_fails_the_review(server, kind, tmp_path):
    released = threading.Event()

    def interfere(method, url, serve):
        code, headers, body = serve()
        if kind == "stalled":
            released.wait(60)
        if kind == "not git":
            return 200, {}, b"<html>Sign in</html>"
        return code, headers, body[: len(body) - 60] if b"PACK" in body else body

    server.interfere = interfere
    (tmp_path / "config.yml").write_text("budget: {minutes: 0.02}")
    result = server.preview("--config", tmp_path / "config.yml")
    released.set()
    assert (result.code, result.json["status"]) == (3, "failed") and "fetch" in result.json[
        "reason"
    ]


def test_only_the_commit_that_the_event_names_is_reviewed(server, tmp_path):
    """The pull request's ref lags or has moved on, which GitHub's API has not shown yet."""
    repo = server.repo
    server.open_pull("change")
    named = repo.git("rev-parse", "change")
    repo.git("update-ref", "refs/pull/7/head", repo.commit({"c": "later\n"}))
    with ModelServer(script()) as model:
        step = (
            Workflow(server, tmp_path)
            .pull_event()
            .start("review", env=server.env | model.env)
            .finish()
        )
        assert (step.report["head"], [item["path"] for item in step.report["files"]]) == (
            named,
            ["b"],
        )

        repo.git("update-ref", "refs/pull/7/head", "main")
        repo.git("checkout", "-q", "-B", "change", "main")
        gone = (
            Workflow(server, tmp_path)
            .pull_event()
            .start("review", "--full", env=server.env | model.env)
            .finish()
        )
    assert gone.outcome == (3, "failed") and named in gone.report["reason"]
    assert len(model.requests) == 1
