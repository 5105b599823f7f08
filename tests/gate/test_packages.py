"""`packages`, with the default image's apt and a repository that is served here."""

import uuid

import pytest

from servers.apt import apt_files, use_only
from servers.packages import site
from support.boxes import Sandbox, write_settings
from support.program import ROOT, glovebox
from support.repos import Repo

MIRROR = "packages.example.com"
SCRIPT = (ROOT / "runner/project/packages.sh").read_text()
LOOK = f"""
id -un
hello
ldconfig -p | grep -c libgreet.so.1
sudo cat /var/lib/greetd/data
ls -d /usr/share/extra /usr/sbin/policy-rc.d* /var/lib/apt/lists/* /var/cache/apt/*.bin \\
    /var/cache/apt/archives/*.deb 2>/dev/null
grep stale /etc/hosts
curl -sS https://other.example.com/hello
curl -sS -o /dev/null -w '%{{http_code}}' https://{MIRROR}/hello
"""


@pytest.fixture
def trust(world, monkeypatch, tmp_path):
    """Serves the repository, and gives the variable with which the gate trusts its server."""
    files = apt_files(tmp_path) | {"/hello": b"hello over TLS\n"}
    for server in world.servers:
        monkeypatch.setattr(server, "respond", site(files))
    return {"GLOVEBOX_CA_FILE": world.authority.pem}


@pytest.fixture
def look_with(trust, tmp_path):
    repo = Repo(tmp_path / "repo").change({"a": "1\n"}, {"a": "2\n"})
    # bash expands this before a step, which spares the tests an image with other sources.
    redirect = f"$( ({use_only(f'https://{MIRROR}')}) 2>/dev/null)"
    settings = {
        "user": "runner",
        "env": {"BASH_ENV": redirect, "ONLY_THIS_TEST": str(uuid.uuid4())},
        "network": {"allow": ["other.example.com"]},
        "setup": "sudo service greetd start",
    }

    def look(*packages):
        config = write_settings(tmp_path, packages=packages, **settings)
        arguments = ["--repo", repo.path, "--config", config, "--prepare"]
        return glovebox("exec", *arguments, "--", "sh", "-c", LOOK, env=trust, timeout=800)

    return look


def test_packages_are_installed_once_and_their_service_starts_in_setup(world, look_with):
    expected = "runner\nhello from apt\n1\ninstalled\nstarted by greetd\nhello over TLS\n403"
    for names, downloads in ((["greetd"], True), (["greetd", "greetd"], False)):
        world.servers[1].seen.clear()
        result = look_with(*names)
        assert result.stdout == expected, result
        assert any(request.path.endswith(".deb") for request in world.seen) == downloads


def test_names_that_do_not_exist_are_named(look_with):
    # As a regular expression, `gree.d` would match `greetd`.
    result = look_with("gree.d", "greetd", "nothing")
    assert result.code != 0 and "no package named `gree.d`, `nothing` exists" in result.stderr


def test_other_failures_say_what_their_remedies_look_for(trust, tmp_path):
    with Sandbox(tmp_path, env=trust, network={"allow": [MIRROR]}) as sandbox:
        box = sandbox.start()

        def fail(before, name):
            result = box.run(f"{before}\nset -- {name}\n{SCRIPT}", timeout=600)
            assert result.code != 0
            return result.output

        virtual = fail(use_only(f"http://{MIRROR}"), "greeter")
        assert "E: Package 'greeter' has no installation candidate\n" in virtual
        moved = fail(use_only(f"http://{MIRROR}/moved"), "greetd")
        assert moved.endswith("the lists of packages could not be downloaded\n")
        assert fail("rm /usr/bin/apt-get", "greetd") == "the image has no apt-get\n"
