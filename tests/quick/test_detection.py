"""The jailed detector, on manifests that are past what it can read."""

import json
import os
import re
import subprocess

import pytest

from support.program import ROOT, glovebox, start
from support.reviews import arguments_for


def test_a_file_past_the_limit_and_a_broken_link_are_named(repo):
    (repo.path / "Cargo.toml").symlink_to("missing")
    repo.commit({"go.mod": "module m" + " " * 2**24})
    init = glovebox("init", "--no-trial", cwd=repo.path)
    assert init.code == 0 and "detected Cargo" in init.stderr
    assert "go.mod: it is past the limit of 16 MiB" in init.stderr
    assert "Cargo.toml: it is a link to no file" in init.stderr


DEEP = "a." * 1_000_000 + "a = 1\n"


def review(repo, config=None):
    """The detector's stack overflows, and `glovebox` would fail on a sanitizer's report."""
    process = start(*arguments_for(repo, config), "--model", "none")
    stdout, stderr = process.communicate(timeout=300)
    return process.returncode, json.loads(stdout), stderr.decode()


def test_a_manifest_that_ends_the_detector_is_unreadable_and_earns_no_clean_verdict(repo):
    repo.change({"notes": "old\n"}, {"a/go.mod": "module a\n", "b/Cargo.toml": DEEP})
    code, report, log = review(repo, {"auto": True})
    assert "on the head, so it may have missed" in log
    assert "b/Cargo.toml: the parser crashed" in json.dumps(report) and "a/go.mod:" not in log
    assert report["status"] != "failed" and report["verdict"] != "clean", report["reason"]
    assert code != 3 and any("limits of detection" in caveat for caveat in report["caveats"])


def test_many_such_manifests_fail_only_a_review_that_needs_them(repo):
    repo.change({f"{name}/Cargo.toml": DEEP for name in "abcd"}, {"notes": "new\n"})
    code, report, _ = review(repo, {"auto": True})
    assert code == 3 and "on the default branch: glovebox-detect" in report["reason"]
    code, _, log = review(repo)
    assert code == 0 and "glovebox-detect" in log


@pytest.mark.parametrize(
    ("setting", "uses_uv"), [("PIP_INDEX_URL", True), ("PIP_NO_BINARY", False)]
)
def test_the_images_own_pip_variables_do_not_turn_uv_off(setting, uses_uv):
    image = re.findall(r'"(PIP_\w+)=', (ROOT / "sandbox/image/debian.c").read_text())
    script = (
        'cat() { :; }; python3() { echo "$@"; false; }\n'
        f". {ROOT}/runner/project/detect/ecosystems/python.sh; make_venv unused"
    )
    variables = dict.fromkeys([*image, setting], "1") | {"PATH": os.defpath}
    done = subprocess.run(["bash", "-c", script], env=variables, capture_output=True, text=True)
    assert image and ("--target /usr/local/lib/uv uv" in done.stdout) == uses_uv


@pytest.mark.parametrize("has_headers", [True, False])
def test_addons_are_compiled_against_the_headers_beside_node(tmp_path, has_headers):
    (tmp_path / "include/node").mkdir(parents=True)
    if has_headers:
        (tmp_path / "include/node/common.gypi").touch()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/node").touch(0o755)
    script = f". {ROOT}/runner/project/detect/ecosystems/javascript.sh; use_own_headers; env"
    variables = {"PATH": f"{tmp_path}/bin:{os.defpath}"}
    lines = subprocess.check_output(["bash", "-ec", script], env=variables, text=True).splitlines()
    assert (f"npm_config_nodedir={tmp_path}" in lines) == has_headers
