"""npm and pip in the real VM, against real registries whose login only the gate has."""

import json
import uuid
from contextlib import closing

from servers.registries import LOGIN, PASSWORD, npm_registry, pip_registry
from support.hosted import hosted_pull
from support.program import glovebox

NPM = "npm install --no-audit --no-fund --no-update-notifier --fetch-retries 0"
PIP = "pip install --disable-pip-version-check --no-input --no-compile --target /tmp/pip greeter"


def test_npm_and_pip_download_with_a_login_that_the_guest_never_has(world, tmp_path):
    with (
        closing(npm_registry(tmp_path / "npm", 9444, world.authority, "@corp/lib")) as npm,
        closing(pip_registry(tmp_path / "pip", 9445, world.authority)) as pip,
    ):
        network = {
            "allow": [registry.url.removeprefix("https://") for registry in (npm, pip)],
            "credentials": [
                {"url": npm.url, "env": "REGISTRY_LOGIN"},
                {"url": f"{pip.url}/simple/", "env": "REGISTRY_LOGIN"},
                {"url": f"{pip.url}/packages/", "env": "REGISTRY_LOGIN"},
            ],
        }
        (tmp_path / "config.yml").write_text(json.dumps({"network": network}))

        def run(script, **env):
            env["GLOVEBOX_CA_FILE"] = world.authority.pem
            arguments = ["--config", tmp_path / "config.yml", "--", "sh", "-ec", script]
            return glovebox("exec", *arguments, env=env, timeout=800)

        status = "curl -so /dev/null -w '%{http_code}\\n'"
        without = run(f"{status} {npm.url}/@corp%2flib; {status} {pip.url}/simple/greeter/")
        assert without.stdout == "401\n401\n" and "REGISTRY_LOGIN is not set" in without.stderr

        result = run(
            f"mkdir /tmp/a; cd /tmp/a; {NPM} --registry {npm.url} @corp/lib;"
            f" {PIP} --index-url {pip.url}/simple; cat node_modules/@corp/lib/index.js"
            " /tmp/pip/greeter.py; env; cat package-lock.json ~/.npm/_logs/*",
            REGISTRY_LOGIN=LOGIN,
        )
    assert result.code == 0 and "from verdaccio" in result.stdout and "from pip" in result.stdout
    # Glovebox would print stars for a secret that the guest had come by.
    assert not any(text in result.stdout for text in ("***", PASSWORD, LOGIN)), result


def test_neither_an_outsider_nor_another_login_gets_it_or_its_cached_install(
    world, repo, tmp_path, monkeypatch
):
    def respond(handler):
        handler.reply(b"private" if handler.headers["Authorization"] == LOGIN else b"denied")

    monkeypatch.setattr(world.servers[1], "respond", respond)
    credential = {"url": "https://packages.example.com/", "env": "REGISTRY_LOGIN"}
    settings = {
        "sandbox": {"accel": "tcg"},
        "network": {"allow": "packages.example.com", "credentials": credential},
        "install": {"run": f"curl -so /opt/got {credential['url']} # {uuid.uuid4()}"},
        "checks": "cat /opt/got",
    }

    def review(login):
        env = {"GLOVEBOX_CA_FILE": world.authority.pem, "REGISTRY_LOGIN": login}
        arguments = [*pr.config(json.dumps(settings)), "--model", "none"]
        step = pr.run(pr.pull_event("pull_request_target"), *arguments, env=env)
        assert PASSWORD not in repr(step) + json.dumps(step.report)
        runs = [e for e in step.report["ledger"] if e["tool"] in ("check", "stored_check")]
        return [e["output"] for e in runs if e["arguments"]["side"] == "head"], len(world.seen)

    with hosted_pull(repo, tmp_path) as pr:
        assert review(LOGIN) == (["private"], 1)
        assert review("Bearer some-other-token") == (["denied"], 2)
        pr.hub.open_pull("change", fork=True)
        assert review(LOGIN) == (["denied"], 3) and "was withheld" in pr.summary
        pr.hub.open_pull("change", author="dependabot[bot]")
        assert review(LOGIN) == (["denied"], 3) and "was withheld" in pr.summary
        credential["forks"] = True
        assert review(LOGIN) == (["private"], 3)
