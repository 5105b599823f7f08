"""`glovebox image`. `make image` runs the real mmdebstrap; here a script gives a tiny image."""

import io
import json
import os
import shutil
import signal
import tarfile
import time
from pathlib import Path

import pytest

from support.boxes import SAME_MACHINE, private_cache, wait_until, write_settings
from support.program import finish, glovebox, start
from support.repos import Repo

SCRIPT = """#!/bin/sh
cd "$(dirname "$0")"
{ echo "$@"; env; } >>calls
echo "I: working" >&2
case "$*" in
*=broken*) echo "E: no such package" >&2; exit 25 ;;
*=unsigned*) echo "W: GPG error: NO_PUBKEY 0123" >&2; exit 25 ;;
*=cut*) head -c 100000 root.tar ;;
*=slow*) trap 'touch cleaned; exit 1' TERM; touch waiting; while :; do sleep 0.1; done ;;
*) cat root.tar ;;
esac
"""


def write_busybox_root(path):
    """One program, and no /etc, /tmp, /proc or /dev."""
    with tarfile.open(path, "w") as archive:

        def add(name, content=b"", **fields):
            entry = tarfile.TarInfo(name)
            for field, value in (fields | {"size": len(content)}).items():
                setattr(entry, field, value)
            archive.addfile(entry, io.BytesIO(content))

        add("./bin/busybox", Path(shutil.which("busybox")).read_bytes(), mode=0o755)
        add("./bin/sh", type=tarfile.LNKTYPE, linkname="./bin/busybox")
        add("./owned", uid=123, gid=456, uname="root", mode=0o4750)
        add("./etc/hostname", b"the build machine")


class Images:
    def __init__(self, folder):
        self.tools = folder / "tools"
        self.tools.mkdir()
        (self.tools / "mmdebstrap").write_text(SCRIPT)
        (self.tools / "mmdebstrap").chmod(0o755)
        write_busybox_root(self.tools / "root.tar")
        self.cache = private_cache(folder)
        self.env = {"GLOVEBOX_CACHE": self.cache, "PATH": self.tools, "GITHUB_TOKEN": "canary"}

    def __call__(self, *arguments, code=0):
        result = glovebox("image", *arguments, env=self.env)
        assert result.code == code, result
        return result

    def names(self):
        return [line.split()[0] for line in self("list").stdout.splitlines()[1:]]

    def builds(self):
        return (self.tools / "calls").read_text().count("--variant")

    def record(self, name):
        return self.cache / "images" / f"{name}.json"


@pytest.fixture
def images(tmp_path):
    return Images(tmp_path)


def test_a_busybox_image_from_build_to_prune(images, tmp_path):
    build = ("build", "tiny", "--package", "g++", "--package", "jq")
    for result in [finish(run) for run in [start("image", *build, env=images.env) for _ in "ab"]]:
        assert result.code == 0, result
    calls = (images.tools / "calls").read_text()
    assert "--include=g++ --include=jq" in calls
    assert "canary" not in calls
    assert images.builds() == 1
    assert images.names() == ["(kernel)", "default", "tiny"]

    settings = write_settings(tmp_path, {"image": "tiny", "memory_mib": 128, "snapshot": False})
    script = "stat -c '%u %g %a' /owned /tmp; [ ! -e /etc/hostname ] && echo $DEBIAN_FRONTEND"
    script = f"busybox {script}"
    result = glovebox("exec", "--config", settings, "sh", "-c", script, env=images.env)
    assert (result.code, result.stdout) == (0, "123 456 4750\n0 0 1777\nnoninteractive\n"), result

    # Layers and the ordinary user need nothing of an image; tools need its Python.
    repo = Repo(tmp_path / "repo")
    repo.commit({"lock": "locked\n"})
    install = {"run": "busybox cp lock ~/copy", "files": ["lock"]}
    write_settings(tmp_path, {"image": "tiny", "memory_mib": 128}, user="runner", install=install)
    prepared = ["exec", "--repo", repo.path, "--config", settings, "--prepare", "--", "sh", "-c"]
    result = glovebox(*prepared, "busybox id -un; busybox cat ~/copy", env=images.env)
    assert result.stdout == "runner\nlocked\n" and result.stderr.count("has no sudo") == 1, result
    write_settings(tmp_path, {"image": "tiny", "memory_mib": 128}, tools={"node": "22"})
    result = glovebox(*prepared, ":", env=images.env)
    assert result.code == 125 and "tools failed: use the default image" in result.stderr, result

    # Built again when changed, old, or damaged.
    log = images("build", "tiny", "--package", "jq").stderr
    assert "building an image from Debian trixie +jq" in log and "I: working" not in log
    record = json.loads(images.record("tiny").read_text())
    for text in (json.dumps(record | {"built": 0}), json.dumps(record | {"bytes": 1}), "{"):
        before = images.builds()
        images.record("tiny").write_text(text)
        images("build", "tiny", "--package", "jq")
        assert images.builds() == before + 1
    assert len(list((images.cache / "images").glob("*.blob"))) == 4

    images("prune", "--all")
    assert "tiny" in images.names()
    images("prune", "tiny", "unknown", code=2)
    assert images("prune", "tiny").stdout != "freed 0 MiB\n"
    assert images.names() == ["(kernel)", "default"]
    assert len(list((images.cache / "images").glob("*.blob"))) == 3


def test_the_default_image_is_like_a_ci_runner(tmp_path):
    programs = "g++ cmake ninja autoconf automake libtoolize pkg-config jq unzip xz pip npm"
    script = f"""set -e
        . /etc/os-release; echo $VERSION_ID
        TZ=Asia/Tokyo date -d @0 +%H; TZ=US/Eastern date -d @0 +%H
        LC_ALL=en_US.UTF-8 locale charmap
        for program in {programs}; do command -v $program; done >/dev/null
        pkg-config --exists python3 zlib openssl
        ls /usr/lib/python3*/ensurepip/__pycache__/__init__.*.pyc >/dev/null
        getent passwd runner
        setpriv --reuid runner sudo sh -c 'id -u; echo $NODE_EXTRA_CA_CERTS'
    """
    result = glovebox("exec", "--config", write_settings(tmp_path), "sh", "-c", script)
    assert result.stdout.split() == [
        *("13", "09", "19", "UTF-8", "runner:x:1001:1001::/home/runner:/bin/bash"),
        *("0", "/etc/ssl/certs/ca-certificates.crt"),
    ], result


def test_an_earlier_versions_default_image_works_with_a_warning_until_it_is_built(images, tmp_path):
    run = ("exec", "--config", write_settings(tmp_path, {"snapshot": False}), "sh", "-c", "echo hi")
    record = json.loads(images.record("default").read_text())
    earlier = record | {"recipe": "0" * 64, "source": "Debian bookworm"}
    images.record("default").write_text(json.dumps(earlier))
    result = glovebox(*run, env=images.env)
    assert result.stdout == "hi\n" and "(Debian bookworm) is from another" in result.stderr, result
    images("build")
    assert "-- trixie -" in (images.tools / "calls").read_text()
    result = glovebox(*run, env=images.env)
    assert result.stdout == "hi\n" and "another version" not in result.stderr, result


def test_debian_12_is_built_at_its_first_use(images, tmp_path):
    settings = write_settings(tmp_path, {"image": "debian-12", "snapshot": False})
    result = glovebox("exec", "--config", settings, "sh", "-c", "echo hi", env=images.env)
    assert result.stdout == "hi\n", result
    assert "-- bookworm -" in (images.tools / "calls").read_text()
    images("build", "debian-12")
    assert images.builds() == 1


def test_a_failed_build_keeps_the_old_image(images):
    images("build", "tiny", "--package", "jq")
    record = images.record("tiny").read_text()
    assert "E: no such package" in images("build", "tiny", "--package", "broken", code=3).stderr
    images("build", "tiny", "--package", "cut", code=3)

    for number in (signal.SIGKILL, signal.SIGTERM):
        process = start("image", "build", "tiny", "--package", "slow", env=images.env)
        wait_until((images.tools / "waiting").exists)
        process.send_signal(number)
        assert finish(process).code != 0
        wait_until((images.tools / "cleaned").exists)
        for mark in ("waiting", "cleaned"):
            (images.tools / mark).unlink()
    assert images.record("tiny").read_text() == record
    assert not list((images.cache / "runs").iterdir())


def test_the_action_leaves_an_old_image_to_the_next_run_on_that_disk(images):
    record = json.loads(images.record("default").read_text())
    images.record("default").write_text(json.dumps(record | {"built": 0}))
    images.env["GLOVEBOX_DEFER_REFRESH"] = 1
    for _ in range(2):
        assert "image is over a week old" in images("build").stderr
    assert not (images.tools / "calls").exists()
    images.env["GLOVEBOX_DEFER_REFRESH"] = 2
    assert "over a week old" not in images("build").stderr and images.builds() == 1


def test_mmdebstrap_gets_debians_keyring_and_the_mirror(images):
    lines = ["https://packages.example.com/a", "deb https://packages.example.com/b {suite} main"]
    images.env["GLOVEBOX_DEBIAN_MIRROR"] = "\n".join(lines) + "\n\n"
    failed = images("build", "tiny", "--package=unsigned", code=3)
    calls = (images.tools / "calls").read_text()
    assert f"- {' '.join(lines)}\n".format(suite="trixie") in calls
    assert "--keyring=/usr/share/keyrings/debian-" in calls
    assert "debian-archive-keyring is missing or too old" in failed.stderr
    images.env["GLOVEBOX_DEBIAN_MIRROR"] = "https://me:secret@packages.example.com"
    assert "no password" in images("build", "tiny", "--package=jq", code=3).stderr


def test_an_ordinary_users_kernel_is_unpacked_without_fakechroot(images):
    as_user = (*SAME_MACHINE, "--unshare-user", "--uid", "4242")
    glovebox("image", "build", "--force", env=images.env, prefix=as_user)
    call = (images.tools / "calls").read_text().splitlines()[0]
    assert "--variant=extract" in call and "--mode=chrootless" in call


def test_converted_references_are_bounded(images):
    record = json.loads(images.record("default").read_text())
    for number in range(10):
        path = images.record(f"_oci-{number}")
        path.write_text(json.dumps(record | {"name": path.stem}))
        os.utime(path, (time.time() - number * 100,) * 2)
    images("prune")
    assert images.names().count("(reference)") == 8
    assert not images.record("_oci-9").exists()
    images("prune", "--all")
    assert images.names() == ["(kernel)", "default"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "say build, list or prune"),
        (["build", "../x", "--package", "jq"], "cannot be a name"),
        (["build", "--package", "jq"], "a name of its own"),
        (["build", "x"], "say what goes in it"),
        (["build", "x", "--package", "a", "b"], "each package needs a --package"),
        (["build", "x", "--package", "a,b"], "not a Debian package's name"),
        (["build", "x", "--package=-a"], "not a Debian package's name"),
        (["build", "x", "--package", "a", "--from", "b:1"], "cannot go with --from"),
        (["build", "--mirror", "https://me:secret@packages.example.com"], "no password"),
        (["prune", "_kernel"], "has no image _kernel"),
    ],
)
def test_mistakes(images, arguments, message):
    assert message in images(*arguments, code=2).stderr
    assert not (images.tools / "calls").exists()


def test_an_image_that_was_damaged_in_place_is_refused(tmp_path):
    cache = private_cache(tmp_path)
    env = {"GLOVEBOX_CACHE": cache}
    image = (
        cache / "images" / (json.loads((cache / "images/default.json").read_text())["id"] + ".blob")
    )
    original = image.resolve()
    image.unlink()
    shutil.copy(original, image)
    assert glovebox("exec", "true", env=env).code == 0
    times = image.stat()
    image.chmod(0o644)
    with image.open("r+b") as file:
        file.seek(times.st_size // 2)
        file.write(b"damage" * 100)
    os.utime(image, ns=(times.st_atime_ns, times.st_mtime_ns))
    for command in (["exec", "true"], ["check"]):
        result = glovebox(*command, env=env)
        assert result.code != 0
        assert "is missing or damaged; run `glovebox image build`" in result.stderr
