"""Which comments `glovebox replay --pr` believes. All of these end before a VM is needed."""

import pytest

from servers.github import GitHub
from support.program import glovebox
from support.stored import each_release, restore_comments, restore_repository
from support.workflow import Workflow, marker_data

PROOF = {"reproducer": "false", "evidence": "regression"}


@pytest.fixture
def pr(repo, tmp_path):
    with GitHub(repo.change({"a.txt": "one\n"}, {"a.txt": "two\nthree\n"})) as hub:
        hub.open_pull("change")
        yield Workflow(hub, tmp_path)


def refusal(hub, *arguments, code=2):
    result = glovebox("replay", "--pr", f"{hub.name}#7", *arguments, env=hub.env)
    assert (result.code, result.stdout) == (code, ""), result
    return result.stderr


def test_only_the_named_authors_comments_of_one_workflow_count(pr):
    finding = pr.finding("First", 1, **PROOF)
    pr.publish(finding, id="nightly", arguments=["--id", "nightly"])
    assert "try --id nightly" in refusal(pr.hub)
    assert finding["id"] in refusal(pr.hub, "--id", "nightly", "zzz")
    for comment in pr.summaries + pr.threads:
        comment["user"] = {"login": "another[bot]", "type": "Bot"}
    assert "name it with --author" in refusal(pr.hub, "--id", "nightly", "zzz")
    assert finding["id"] in refusal(pr.hub, "--id", "nightly", "--author", "Another[bot]", "zzz")


def test_a_review_that_the_maintainer_posted_needs_no_author(pr):
    pr.hub.login = "maintainer"
    finding = pr.finding("First", 1, **PROOF)
    pr.publish(finding)
    assert finding["id"] in refusal(pr.hub, "zzz")


def test_a_public_repository_needs_no_token(pr):
    finding = pr.finding("First", 1, **PROOF)
    pr.publish(finding)
    serve_with_token = pr.hub.serve_api

    def serve_to_anyone(method, url, headers, data):
        assert method == "GET" and "/repos/" in url.path and "authorization" not in headers
        headers["authorization"] = f"Bearer {pr.hub.token}"
        return serve_with_token(method, url, headers, data)

    pr.hub.serve_api = serve_to_anyone
    env = pr.hub.env | {"GITHUB_TOKEN": ""}
    assert finding["id"] in glovebox("replay", "--pr", f"{pr.hub.name}#7", "zzz", env=env).stderr


def test_an_inline_comment_is_enough(pr):
    finding = pr.finding("First", 1, **PROOF)
    pr.publish(finding, pr.finding("Unproved", 2))
    pr.hub.records.comments.clear()
    assert refusal(pr.hub, "zzz").endswith(f"these have one: {finding['id']}\n")


def test_a_script_that_was_not_kept(pr):
    finding = pr.finding("First", 1, evidence="regression")
    pr.publish(finding)
    assert "from the run's report" in refusal(pr.hub, finding["id"])


def test_a_commit_that_is_gone(pr):
    pr.publish(pr.finding("First", 1, commit="1" * 40, **PROOF))
    assert "about 111111111111, which a push may have replaced" in refusal(pr.hub, code=3)


@each_release
def test_the_comments_of_a_release(repo, release):
    with GitHub(restore_repository(repo, release)) as hub:
        hub.open_pull("change")
        restore_comments(hub, release)
        findings = [marker_data(thread) for thread in hub.records.inline if "v1" in thread["body"]]
        proved = [finding["id"] for finding in findings if finding.get("reproducer")]
        message = refusal(hub, "zzz")
    assert proved and all(name in message for name in proved)
