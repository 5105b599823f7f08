"""What the summary's state keeps when it cannot keep everything."""

import random

import pytest

from support.hosted import hosted_pull

FILES = [f"many/{number}.txt" for number in range(150)]


@pytest.fixture
def pr(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pull:
        pull.push({path: f"{path}\n" for path in FILES})
        yield pull


def publish_two_findings_a_file(pr, **sizes):
    noise = random.Random(1).randbytes
    findings = [
        pr.finding(f"F{number}", 1, path, disposition="summary")
        | {key: noise(size).hex() for key, size in sizes.items()}
        for number, path in enumerate(sorted(FILES * 2))
    ]
    pr.remember_all(*findings)
    assert len(pr.summaries[0]["body"].partition("\n")[0]) <= 32 << 10
    return findings


def test_files_are_remembered_in_the_room_that_the_findings_leave(pr):
    publish_two_findings_a_file(pr, body=100, reproducer=50, quote=20)
    assert len(pr.state["verdict"]["findings"]) == 300 and len(pr.state["patch_ids"]) == 152
    assert pr.review().outcome == (0, "complete") and not pr.model.requests


def test_only_the_file_of_a_finding_that_did_not_fit_is_read_again(pr):
    findings = publish_two_findings_a_file(pr, quote=80)
    kept = {finding["id"] for finding in pr.state["verdict"]["findings"]}
    forgotten = {finding["path"] for finding in findings if finding["id"] not in kept}
    assert 180 < len(kept) < 300 and len(pr.summaries[0]["body"].partition("\n")[0]) > 31 << 10
    files = pr.review("--preview").report["files"]
    assert {file["path"] for file in files if file["reason"] != "unchanged"} == forgotten


def test_the_commits_of_the_remembered_files_outlast_a_run_that_listed_none(pr):
    pr.remember_all()
    reviewed = pr.head
    pr.push({"c.txt": "new\n"})
    pr.publish(status="failed")
    assert pr.state["patch_ids"] and pr.state["reviewed_head"] == reviewed
