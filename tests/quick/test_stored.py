"""Reports, settings and comment state of each released version open whole."""

import json

import pytest

from servers.github import GitHub
from support.program import glovebox
from support.reviews import arguments_for
from support.stored import STORED, assert_holds, each_release, restore_comments, restore_repository
from support.workflow import Workflow


def stored_report(release, name):
    return json.loads((release / f"report-{name}.json").read_text())


def opened(*paths):
    return glovebox("publish", *paths, "--dry-run", "--format", "json").json


@each_release
@pytest.mark.parametrize("name", ["first", "later"])
def test_a_report(release, name):
    now = opened(release / f"report-{name}.json")
    assert_holds(now, stored_report(release, name))
    assert now["verdict"] == "findings"
    assert [check["result"] for check in now["checks"]] == ["passed", "broken", "already_broken"]


def test_a_clean_report_stays_clean():
    release = STORED / "0.2.0"
    now = opened(release / "report-clean.json")
    assert_holds(now, stored_report(release, "clean"))
    assert now["verdict"] == "clean"


@each_release
def test_the_reports_of_shards(release):
    merged = opened(*sorted(release.glob("report-shard-*.json")))
    later = stored_report(release, "later")
    assert (merged["verdict"], merged["caveats"]) == ("findings", [])
    for key in "status", "files", "findings", "checks":
        assert_holds(merged[key], later[key], key)


@each_release
def test_the_settings(repo, release):
    restore_repository(repo, release)
    config = glovebox(*arguments_for(repo), "--preview").json["config"]
    then = stored_report(release, "later")["config"]
    # A list of commands was joined in another way in 0.1.0.
    assert all(f"echo {word}" in config["setup"] for word in ("one", "two", "three"))
    # A size that no file gives now depends on the host, and so is left out.
    for key in ("cpus", "memory_mib", "disk_mib"):
        assert key not in config["sandbox"] and then["sandbox"].pop(key)
    assert_holds(config, then | {"setup": config["setup"]})


@each_release
def test_the_state_in_comments(repo, tmp_path, release):
    with GitHub(restore_repository(repo, release)) as hub:
        hub.open_pull("change")
        restore_comments(hub, release)
        pr = Workflow(hub, tmp_path)
        then = pr.state
        assert then["verdict"]["head"] == pr.head
        step = pr.publish(status="failed", reason="so that all is kept")
        assert [request.name for request in hub.writes if request.status < 400] == [
            "issues/update-comment"
        ], step
        assert_holds(pr.state["verdict"]["findings"], then["verdict"]["findings"])
        assert pr.state["patch_ids"] == then["patch_ids"]
