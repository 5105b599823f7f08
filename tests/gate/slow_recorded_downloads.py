"""What a change may download from a learned host, with the real pip and a registry served here."""

import uuid

from servers.packages import pip_files, site
from support.program import glovebox
from support.repos import Repo
from support.reviews import arguments_for, check_outputs

REGISTRY = "https://packages.example.com"
BACKEND = """
import zipfile
def build_editable(folder, *settings):
    with zipfile.ZipFile(f"{folder}/ours-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("built.py", f"print('built by {__name__}')")
        metadata = "Metadata-Version: 2.1\\nName: ours\\nVersion: 1"
        wheel.writestr("ours-1.dist-info/METADATA", metadata)
        wheel.writestr("ours-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("ours-1.dist-info/RECORD", "")
    return "ours-1-py3-none-any.whl"
"""


def project(backend, *dependencies):
    fetch = f"curl -sS -o /dev/null -w '%{{url}} %{{http_code}}\\n' {REGISTRY}"
    return {
        "pyproject.toml": f"[build-system]\nrequires = ['{backend}']\nbuild-backend = '{backend}'\n"
        f"[project]\nname = 'ours'\nversion = '1'\ndependencies = {list(dependencies)}\n",
        "check.sh": f"python -c 'import built, {', '.join(dependencies)}'\n"
        # A check that fails for want of a URL runs again after the base's, whichever came first.
        f"{fetch}/data/first --fail\n"
        + "".join(f"{fetch}/data/{name}\n" for name in dependencies[1:]),
    }


def test_a_private_change_adds_packages_but_no_url(world, monkeypatch, tmp_path):
    files = {"/data/first": b"data", "/data/added": b"data"}
    for name in ("first", "added"):
        files |= pip_files(name, f"print('imported {name}')")
    for name in ("backend", "successor"):
        files |= pip_files(name, BACKEND)
    for server in world.servers:
        monkeypatch.setattr(server, "respond", site(files))
    repo = Repo(tmp_path / "repo").change(
        project("backend", "first"), project("successor", "first", "added")
    )
    env = {"PIP_INDEX_URL": f"{REGISTRY}/simple", "ONLY_THIS_TEST": str(uuid.uuid4())}
    arguments = arguments_for(repo, {"env": env, "checks": ["sh -e check.sh"]})
    trust = {"GLOVEBOX_CA_FILE": world.authority.pem}
    report = glovebox(*arguments, "--auto", "--model", "none", env=trust, timeout=800).json

    assert check_outputs(report)[-1].splitlines()[:5] == [
        "built by successor",
        "imported first",
        "imported added",
        f"{REGISTRY}/data/first 200",
        f"{REGISTRY}/data/added 403",
    ]
    assert "/data/added" not in [request.path for request in world.seen]
    refused = {(each["host"], each["reason"]) for each in report["network"] if not each["allowed"]}
    assert refused == {("packages.example.com", "url_not_recorded")}
