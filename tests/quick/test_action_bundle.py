"""How the action gets a bundle and KVM. The bundles here hold only a script that names itself."""

import base64
import io
import os
import shutil
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import pytest

from servers.releases import CHECKSUM, REPOSITORY, TOKEN, Releases, source_id
from servers.web import WebServer, proxy_to
from support.program import ROOT, environment, finish

BUILT = "all:\n\tmkdir build && install program build/glovebox\n"


def program(name):
    return f'#!/bin/sh\necho "{name}: $1 ${{BUNDLE_TOKEN:-}}${{INPUT_BUNDLE_TOKEN:-}}"\n'


class Runner:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "_actions" / REPOSITORY / "releases/v1"
        for name in "action", "scripts":
            shutil.copytree(ROOT / name, self.root / name)
        (self.root / "Makefile").write_text(BUILT)
        (self.root / "program").write_text(program("source"))
        self.releases = Releases(folder, self.root)
        self.cache = folder / "tool cache"

    def publish(self, name, built_from=None):
        files = {
            "bin/glovebox": program(name),
            "share/glovebox/source-id": built_from or source_id(self.root),
        }
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            for path, text in files.items():
                entry = tarfile.TarInfo(f"glovebox/{path}")
                entry.size, entry.mode = len(text), 0o755
                tar.addfile(entry, io.BytesIO(text.encode()))
        return self.releases.publish(f"glovebox-{name}.tar.gz", archive.getvalue())

    def start(self, **variables):
        env = {"PATH": "/usr/bin:/bin", "HOME": self.folder, "RUNNER_TOOL_CACHE": self.cache}
        return subprocess.Popen(
            [shutil.which("bash"), self.root / "action/run"],
            env=environment(env | self.releases.env | variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def reviewer(self, **variables):
        """Which program reviewed. It must not have got the bundle's token."""
        result = finish(self.start(**variables))
        assert result.code == 0 and result.stdout.endswith(": review \n"), result
        return result.stdout.splitlines()[-1].partition(":")[0]

    def refusal(self, **variables):
        result = finish(self.start(**variables))
        assert result.code == 2 and ": image" not in result.stdout, result
        return result.stdout

    def age(self, pattern, days):
        for path in self.cache.glob(f"glovebox-bundles/*/{pattern}"):
            os.utime(path, (time.time() - days * 24 * 60 * 60,) * 2)


@pytest.fixture
def runner(tmp_path):
    made = Runner(tmp_path)
    with made.releases:
        yield made


def path_without(folder, *names):
    (folder / "bin").mkdir()
    for path in Path("/usr/bin").iterdir():
        if path.name not in names:
            (folder / "bin" / path.name).symlink_to(path)
    return folder / "bin"


def test_the_order_is_path_then_bundle_then_source(runner, tmp_path):
    assert runner.reviewer() == "source"
    runner.publish("first")
    (tmp_path / "glovebox").write_text(program("installed"))
    (tmp_path / "glovebox").chmod(0o755)
    assert runner.reviewer(PATH=f"{tmp_path}:/usr/bin:/bin") == "installed"
    assert not runner.releases.downloads
    assert runner.reviewer() == "first"
    (runner.root / "scripts/new").touch()
    assert runner.reviewer() == "source", "other code has no bundle yet"


def test_jobs_share_one_download_and_look_for_a_rebuild_daily(runner):
    first = runner.publish("first")
    for process in [runner.start() for _ in range(3)]:
        assert "first: review" in finish(process).stdout
    assert len(runner.releases.hub.seen) == 2
    runner.age("current", 2)
    assert runner.reviewer() == "first" and len(runner.releases.downloads) == 1

    second = runner.publish("second")
    assert runner.reviewer() == "first"
    runner.age("current", 2)
    assert runner.reviewer() == "second"
    assert {path.name for path in runner.cache.glob("*/*/*/")} == {first, second}

    runner.releases.files.clear()
    runner.age("*", 9)
    assert runner.reviewer() == "second", "an outage does not lose it"
    assert {path.name for path in runner.cache.glob("*/*/*/")} == {second}


@pytest.mark.parametrize("missing", ["jq", "python3"])
def test_a_private_copy_needs_a_token_that_only_the_api_gets(runner, tmp_path, missing):
    runner.publish("first")
    runner.releases.private = True
    env = {"PATH": path_without(tmp_path, missing), "INPUT_GITHUB_TOKEN": "the-jobs-own"}
    assert "set the input 'bundle-token'" in finish(runner.start(**env)).stdout
    assert runner.reviewer(**env, INPUT_BUNDLE_TOKEN=TOKEN) == "first"
    assert not any(seen.headers["Authorization"] for seen in runner.releases.storage.seen)


def test_a_mirror_behind_a_proxy_replaces_github(runner):
    login = "Basic " + base64.b64encode(b"runner:password").decode()
    with WebServer(("127.0.0.1", 0), proxy_to("127.0.0.1", login)) as proxy:
        env = {
            "GLOVEBOX_BUNDLE_URL": runner.releases.mirror + "/",
            "HTTPS_PROXY": f"http://runner:password@127.0.0.1:{proxy.port}",
            "INPUT_GITHUB_TOKEN": TOKEN,
        }
        assert "GLOVEBOX_BUNDLE_URL did not give" in runner.refusal(**env)
        runner.publish("first")
        plain = {"GLOVEBOX_BUNDLE_URL": runner.releases.mirror.replace("https", "http")}
        assert "must start with https" in runner.refusal(**plain)
        assert "GLOVEBOX_BUNDLE_URL did not give" in runner.refusal(**env, GLOVEBOX_CA_FILE="")
        assert runner.reviewer(**env) == "first"
    assert len(proxy.seen) == runner.releases.storage.connections and not runner.releases.hub.seen
    assert not any(seen.headers["Authorization"] for seen in runner.releases.storage.seen)


def cut_off(handler, content):
    handler.reply(content[:-20], headers={"Content-Length": len(content)})
    handler.close_connection = True


@pytest.mark.parametrize(
    "send",
    [
        cut_off,
        lambda handler, content: handler.reply(content[:-20]),
        lambda handler, content: handler.reply(content[:4] + b"time" + content[8:]),
        lambda handler, _: handler.reply(status=404),
    ],
    ids=["cut off", "short", "altered", "missing"],
)
def test_a_damaged_download_is_an_error_and_is_not_kept(runner, send):
    runner.publish("first")
    whole, runner.releases.send = runner.releases.send, send
    assert "so it was not run" in runner.refusal()
    assert [path.name for path in runner.cache.glob("*/*/*")] == ["lock"]
    runner.releases.send = whole
    assert runner.reviewer() == "first"


def test_what_is_not_this_codes_bundle_is_refused(runner):
    runner.publish("other", built_from="0" * 20)
    assert "built from another version" in runner.refusal()
    runner.releases.publish("glovebox-text.tar.gz", b"no archive")
    assert "could not be unpacked" in runner.refusal()
    for text in b"", b"0" * 64 + b"  ../glovebox-first.tar.gz\n":
        runner.releases.files[CHECKSUM] = text
        assert "is damaged" in runner.refusal(INPUT_GITHUB_TOKEN=TOKEN)


def test_a_pinned_hash_admits_no_other_bundle(runner):
    first = runner.publish("first")
    assert "64 hexadecimal" in runner.refusal(GLOVEBOX_BUNDLE_SHA256="../x")
    assert runner.reviewer(GLOVEBOX_BUNDLE_SHA256=first.upper()) == "first"
    runner.publish("second")
    runner.age("current", 2)
    assert runner.reviewer(GLOVEBOX_BUNDLE_SHA256=first) == "first"
    assert "is not GLOVEBOX_BUNDLE_SHA256" in runner.refusal(GLOVEBOX_BUNDLE_SHA256="0" * 64)


def test_a_failed_build_names_a_remedy_that_fits_the_system(runner, tmp_path):
    (runner.root / "Makefile").write_text("all:\n\tfalse\n")
    path = path_without(tmp_path, "apt-get", "pkg-config")
    assert "this runner needs the bundle" in runner.refusal(PATH=path)
    (path / "pkg-config").write_text("#!/bin/sh\n[ $2 = libgit2 ] && echo 1.1.0 || echo 10.0\n")
    (path / "pkg-config").chmod(0o755)
    said = runner.refusal(PATH=f"{path}:/usr/bin")
    assert "Glovebox: libgit2 is 1.1.0 and must be 1.5 or later. Use the bundle" in said
    assert "apt-get" not in said


@pytest.mark.parametrize(
    ("kind", "mode", "sudo_exit", "asks", "warns"),
    [
        ("github-hosted", 0o000, 0, True, False),
        ("github-hosted", 0o000, 1, True, True),
        ("github-hosted", 0o666, 0, False, False),
        ("github-hosted", None, 0, False, False),
        ("self-hosted", 0o000, 0, False, False),
    ],
)
def test_only_a_hosted_runners_kvm_is_taken(kind, mode, sudo_exit, asks, warns):
    user = os.geteuid() or 4242  # root could open any file
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        device = folder / "device"
        if mode is not None:
            device.touch()
            device.chmod(mode)
        (folder / "sudo").write_text(f'#!/bin/sh\necho "sudo $*"\nexit {sudo_exit}\n')
        (folder / "sudo").chmod(0o755)
        said = subprocess.check_output(
            ["bash", shutil.copy(ROOT / "action/kvm", folder), device],
            env={"PATH": f"{folder}:/usr/bin:/bin", "RUNNER_ENVIRONMENT": kind},
            user=user,
            text=True,
        )
    assert (f"sudo -n chown {user} {device}\n" in said, "::warning" in said) == (asks, warns)
