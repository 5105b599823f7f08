"""Our requests, beside those that the official SDKs send to the same stand-ins. No VM is needed."""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.downloads import FOLDER
from support.island import run_on_island
from support.program import BUILD, ROOT, environment

PACKAGES = ["anthropic==2.25.0", "openai==3.76.1", "boto3==1.45.8", "google-auth==2.63.7"]
PACKAGES += ["msal==1.40.0", "requests==2.34.2"]
NO_LOOKUPS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    "NO_GCE_CHECK": "true",
}
# These describe the client or the transfer. A version is checked by the stand-in: the SDKs send
# the newest, and we the one that every server takes.
INCIDENTAL = (
    r"accept(-encoding)?|connection|content-length|user-agent|anthropic-version|"
    r"x-stainless-.*|x-amz-date|x-amz-content-sha256|"
    r"x-goog-api-client|x-client-.*|x-app-.*|x-ms-.*|client-request-id"
)


def installed_sdks():
    folder = (
        FOLDER
        / f"model-sdks-{hashlib.sha256(repr([PACKAGES, sys.version]).encode()).hexdigest()[:12]}"
    )
    if not folder.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as draft:
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
            target = Path(draft) / "sdks"
            subprocess.run(
                [*install, "--only-binary", ":all:", "--target", target, *PACKAGES], check=True
            )
            target.rename(folder)
    return folder


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    home = tmp_path_factory.mktemp("sdks")
    script = ROOT / "tests/model/sdk_requests.py"
    start = f"import runpy, sys; sys.path.insert(0, {str(installed_sdks())!r}); "
    start += f"runpy.run_path({str(script)!r}, run_name='__main__')"
    env = environment(NO_LOOKUPS | {"HOME": home, "GLOVEBOX_BUILD": BUILD})
    result = run_on_island(
        "-S", "-c", start, home, env=env, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def essentials(request):
    headers = {
        # Each client signs its own headers. The stand-in has verified both signatures.
        name: value.partition(", SignedHeaders")[0]
        for name, value in request["headers"].items()
        if not re.fullmatch(INCIDENTAL, name)
    }
    body = request.get("body") or request["fields"]
    # Google's library sends an empty `delegates`, and MSAL asks for `client_info` for its cache.
    body = {name: value for name, value in body.items() if name not in ("delegates", "client_info")}
    return request["path"], headers, body | {"anthropic_version": "anthropic_version" in body}


@pytest.mark.parametrize("kind, count", [("model", 26), ("sign_in", 6)])
def test_our_requests_are_those_of_the_sdks(sent, kind, count):
    ours, theirs = (
        {
            (name, number): essentials(request)
            for name, case in sent["cases"].items()
            for number, request in enumerate(case[side][kind])
        }
        for side in ("ours", "theirs")
    )
    assert ours.keys() == theirs.keys() and len(ours) == count
    for key in ours:
        assert ours[key] == theirs[key], key


def test_botocore_gives_our_requests_the_same_signature(sent):
    assert [pair["ours"] for pair in sent["signatures"]] == [
        pair["theirs"] for pair in sent["signatures"]
    ]


def test_the_sdks_know_every_effort_that_the_catalog_sends(sent):
    catalog = json.loads((ROOT / "runner/model/catalog.json").read_text())
    for name, model in catalog["models"].items():
        efforts = {"low", "medium", "high", model.get("top_effort", "high")}
        assert efforts <= set(sent["efforts"][name.partition("-")[0]]), name


def test_nobody_looked_for_another_host(sent):
    assert sent["names_asked"] == []
