"""The runner's own disk fills up. It is a small tmpfs here."""

import hashlib
import json
import os
import time

import pytest

from servers.models import ModelServer, call, script
from support.boxes import SAME_MACHINE, private_cache, write_settings
from support.program import cache_folder, glovebox
from support.reviews import PAGES_BASE, PAGES_HEAD, arguments_for, finding, outputs, review

# It hides the error and passes, so only the host can know.
FILL = "dd if=/dev/urandom of=/var/tmp/big bs=1M count=40 conv=fsync 2>/dev/null || true"


@pytest.fixture
def cramped(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    prefix = (*SAME_MACHINE, "--size", str(24 << 20), "--tmpfs", str(cache_folder() / "runs"))

    def run(*turns, **config):
        with ModelServer(script(*turns)) as server:
            return glovebox(*arguments_for(repo, config), env=server.env, prefix=prefix).json

    review(repo, script())  # makes the snapshot, which needs more room
    return run


def test_it_proves_nothing_and_the_model_is_told(cramped):
    claim = finding(reproducer=f"{FILL}; ./pages 20 10 | grep 2")
    report = cramped(call("run", command=FILL), call("run", command="echo again"), claim)
    filled, again = outputs(report, "run")
    assert "the runner's disk" in filled and "is full" in filled and "crashed" not in filled
    assert again == "exit code 0\nagain\n"
    (item,) = report["findings"]
    assert item["evidence"] == "unverified" and "is full" in item["runs"][0]["output"]


def test_a_check_is_not_run(cramped):
    report = cramped(checks=[FILL])
    (check,) = report["checks"]
    assert check["result"] == "not_run" and "the runner's disk" in check["reason"]


def test_a_step_is_not_blamed_and_not_cached(cramped):
    install = {"run": f"{FILL} # {time.time()}", "files": ["pages"]}
    report = cramped(install=install, checks=["true"])
    assert report["status"] != "complete" and "the runner's disk" in report["reason"]
    assert [check["result"] for check in report["checks"]] == ["not_run"]
    assert outputs(cramped(install=install, checks=["true"]), "install")


def test_expired_entries_make_room(tmp_path):
    cache = private_cache(tmp_path)
    settings = write_settings(tmp_path)
    env = {"GLOVEBOX_CACHE": cache}
    month_ago = time.time() - 30 * 86400
    record = {"digest": "", "note": "", "note_digest": hashlib.sha256().hexdigest()}
    entries = {
        "layers/unused": (month_ago, None),
        "layers/built-long-ago": (time.time(), record | {"built": int(month_ago)}),
        "layers/fresh": (time.time(), record | {"built": int(time.time())}),
        "snapshots/unused": (month_ago, None),
        "git/unused": (month_ago - 86400, None),
    }
    for name, (used, content) in entries.items():
        (cache / name).mkdir(parents=True)
        (cache / name / "record.json").write_text(json.dumps(content))
        os.utime(cache / name, (used, used))
    prefix = (*SAME_MACHINE, "--size", "4096", "--tmpfs", str(cache / "runs"))
    result = glovebox("exec", "--config", settings, "true", env=env, prefix=prefix)
    assert [name for name in entries if (cache / name).exists()] == ["layers/fresh"]
    assert result.code == 125 and "has only 0 MiB free; free space there" in result.stderr
