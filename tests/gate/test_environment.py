"""`auto` and `tools`, with real package managers and registries that are served here."""

import json
import uuid

import pytest

from servers.models import ModelServer, call, script
from servers.packages import conda_files, npm_files, site, wheel_files
from support.boxes import emulation
from support.program import BUILD, glovebox
from support.repos import Repo
from support.reviews import arguments_for, check_outputs, finding, outputs

REGISTRY = "https://packages.example.com"


def fetch(host):
    return f"curl -sS -o /dev/null -w '{host} %{{http_code}}\\n' https://{host}.example.com/hello"


@pytest.fixture
def serve(world, monkeypatch):
    def serve_files(files):
        for server in world.servers:
            monkeypatch.setattr(server, "respond", site(files | {"/hello": b"hello"}))

    return serve_files


@pytest.fixture
def review(world):
    def run(repo, *extra, config=None, turns=()):
        with ModelServer(script(*turns)) as model:
            env = model.env | {"GLOVEBOX_CA_FILE": world.authority.pem}
            arguments = [*arguments_for(repo, config), "--model", model.model, *extra]
            return glovebox(*arguments, env=env, timeout=800).json

    return run


def hosts_seen(world):
    return {request.headers["Host"] for request in world.seen}


def manifest(*dependencies):
    return json.dumps(
        {
            "name": f"project-{uuid.uuid4()}",
            "dependencies": dict.fromkeys(dependencies, "1.0.0"),
            "scripts": {"test": "cat node_modules/*/index.js"},
        }
    )


def test_only_the_default_branch_teaches_a_host(world, serve, review, tmp_path):
    hook = {"postinstall": f"{fetch('dependency')} >/tmp/hook"}
    added = {"postinstall": f"{fetch('added')} >/tmp/added"}
    serve(npm_files(REGISTRY, scripts=hook) | npm_files(REGISTRY, "added", scripts=added))
    base = {"package.json": manifest("greeter"), ".npmrc": f"registry={REGISTRY}\n"}
    head = json.loads(manifest("greeter", "added"))
    head["optionalDependencies"] = {"extra": "https://head.example.com/greeter.tgz"}
    settings = "auto: true\nnetwork: {allow: [head.example.com]}\n"
    repo = Repo(tmp_path / "repo").change(
        base, {"package.json": json.dumps(head), ".github/glovebox.yml": settings}
    )
    look = call(
        "run", command=f"{fetch('packages')}; {fetch('model')}; cat /tmp/hook /tmp/added; id -un"
    )

    report = review(repo, turns=[look])
    assert report["environment"]["detected"] and not report["environment"]["auto"]
    assert outputs(report, "run")[0].count("403") >= 2
    assert world.seen == [] and world.island.asked == []

    report = review(repo, "--auto", turns=[look])
    assert report["environment"]["hosts"] == ["packages.example.com"]
    assert report["environment"]["install_hosts"] == ["dependency.example.com"]
    (output,) = outputs(report, "run")
    assert "packages 403\nmodel 403\ndependency 200\nadded 403\nrunner\n" in output
    assert check_outputs(report)[0].count("from npm") == 2
    refused = {record["host"] for record in report["network"] if not record["allowed"]}
    assert refused == {
        f"{name}.example.com" for name in ("head", "added", "dependency", "model", "packages")
    }
    granted = {"packages.example.com", "dependency.example.com"}
    assert hosts_seen(world) == set(world.island.asked) == granted

    before = len(world.seen)
    repo.commit({"index.js": "// Another push.\n"})
    check = f"cat node_modules/added/index.js; {fetch('dependency')}"
    report = review(repo, "--auto", config={"setup": fetch("dependency"), "checks": [check]})
    assert report["environment"]["hosts"] == ["packages.example.com"]
    assert "from npm" in check_outputs(report)[0]
    # The host of an install script is open to nothing after `install`.
    assert all("dependency 403" in text for text in outputs(report, "setup"))
    assert "dependency 403" in check_outputs(report)[0]
    assert len(world.seen) == before


def test_npm_gets_past_a_stale_lock_and_runs_a_failing_script_once(serve, review, repo):
    hook = {"postinstall": "echo tried $((1 + 1)); exit 1"}
    serve(npm_files(REGISTRY) | npm_files(REGISTRY, "failing", scripts=hook))
    failing = {"node_modules/failing": {"version": "1.0.0", "hasInstallScript": True}}
    base = {"package.json": manifest("greeter"), ".npmrc": f"registry={REGISTRY}\n"}
    repo.change(
        base | {"package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {}})},
        {
            "package.json": manifest("failing"),
            "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": failing}),
        },
    )
    report = review(repo, "--auto")
    installs = [entry for entry in report["ledger"] if entry["tool"] == "install"]
    assert sorted((e["exit"], e["output"].count("tried 2")) for e in installs) == [(0, 0), (1, 1)]


def test_tools_are_shared_and_their_downloads_are_not(world, serve, review, tmp_path):
    (wheel,) = (BUILD / "wheels").glob("py_rattler-*.whl")
    greets = [("greet", version, "cmake") for version in ("1.2.0", "1.10.0", "2.0.0")]
    serve(wheel_files(wheel) | conda_files([*greets, ("cmake", "3.99"), ("cmake", "9.0")]))
    config = {
        "user": "runner",
        "tools": {"greet": "1", "python": ">=3.10", "cmake": ">=3"},
        "env": {
            "PIP_INDEX_URL": f"{REGISTRY}/simple",
            "CONDA_CHANNEL_ALIAS": f"{REGISTRY}/conda",
            "ONLY_THIS_TEST": str(uuid.uuid4()),
        },
        "checks": [f"greet; sudo greet; {fetch('packages')}"],
    }
    for name, builds in (("first", 1), ("second", 0)):
        repo = Repo(tmp_path / name).change({"a": "1\n"}, {"a": "2\n"})
        world.servers[1].seen.clear()
        claim = finding(path="a", quote="2", reproducer="greet && grep 1 a")
        report = review(repo, config=config, turns=[claim])
        assert len(outputs(report, "tools")) == builds == len(hosts_seen(world)), report
        assert check_outputs(report)[0].startswith("greet 1.10.0\ngreet 1.10.0\npackages 403\n")
        tools = {tool["name"]: tool for tool in report["environment"]["tools"]}
        assert tools["greet"]["version"] == "1.10.0" and not tools["python"]["installed"]
        # A tool that comes along with another stays in the series of the image's.
        assert tools["cmake"]["version"] == "3.99"

    # A report can use what the cache has, and cannot have anything downloaded.
    saved = tmp_path / "report.json"
    replay = ["replay", saved, "--repo", repo.path, "--config", emulation(tmp_path)]
    env = {"GLOVEBOX_CA_FILE": world.authority.pem}
    saved.write_text(json.dumps(report))
    assert glovebox(*replay, env=env).code == 0
    report["config"]["auto"] = report["environment"]["auto"] = True
    report["environment"]["hosts"] = ["packages.example.com"]
    report["environment"]["sides"]["head"]["tools"] = {"greet": "2"}
    saved.write_text(json.dumps(report))
    refused = glovebox(*replay, env=env)
    assert refused.code == 3 and "--allow packages.example.com" in refused.stderr, refused
    assert world.seen == []


def test_a_models_words_reach_no_learned_host(world, serve, review, tmp_path):
    serve(npm_files(REGISTRY))

    def visit(who):
        return f"curl -s -o /dev/null -H 'Authorization: mine' {REGISTRY}/from/{who}"

    base = {"package.json": manifest("greeter"), ".npmrc": f"registry={REGISTRY}\n", "a": "1\n"}
    repo = Repo(tmp_path / "repo").change(base, {"a": "2\n"})
    relay = f"while read -r who </tmp/relay; do {visit('$who')}; echo >/tmp/done; done"
    config = {
        "auto": True,
        "setup": f"{visit('setup')}; mkfifo /tmp/relay /tmp/done; ({relay}) &>/dev/null &",
        "build": visit("build-$(cat a)"),
        "checks": [visit("check-$(cat a)")],
        "mcp": {"server": {"command": visit("mcp")}},
    }
    command = f"{visit('model')}; echo relayed >/tmp/relay; cat /tmp/done node_modules/*/index.js"
    claim = finding(
        path="a", quote="2", reproducer=f"{visit('script')}; grep -v 2 a", suggestion="fixed"
    )
    report = review(repo, config=config, turns=[call("run", command=command, side="both"), claim])

    def visitors():
        seen = [request for request in world.seen if request.path.startswith("/from/")]
        assert not any(request.headers["Authorization"] for request in seen)
        return {request.path.removeprefix("/from/") for request in seen}

    # The change's own URLs are not among the default branch's.
    assert visitors() == {"setup", "build-1", "check-1"}
    (output,) = outputs(report, "run")
    assert "from npm" in output and "(host_only_learned)" in output
    assert report["findings"][0]["fix_verified"]
    assert len(check_outputs(report) + outputs(report, "fix_check")) >= 2

    # The --allow that a replay suggests for its steps does not open the host to the script.
    world.servers[1].seen.clear()
    saved = tmp_path / "report.json"
    saved.write_text(json.dumps(report))
    options = ["--config", emulation(tmp_path), "--allow", "packages.example.com"]
    env = {"GLOVEBOX_CA_FILE": world.authority.pem}
    assert glovebox("replay", saved, "--repo", repo.path, *options, env=env).code == 0
    assert visitors() == {"setup", "build-1", "build-2"}


def test_what_met_an_outage_is_not_cached(world, review, monkeypatch, tmp_path):
    files = site(npm_files(REGISTRY) | {"/hello": b"hello"})
    down = {"/hello"}

    def respond(handler):
        return handler.reply(status=503) if handler.path in down else files(handler)

    for server in world.servers:
        monkeypatch.setattr(server, "respond", respond)
    lock = {"lockfileVersion": 3, "packages": {"node_modules/a": {"resolved": f"{REGISTRY}/hello"}}}
    base = {"package.json": manifest("greeter"), ".npmrc": f"registry={REGISTRY}\n"}
    base["package-lock.json"] = json.dumps(lock)
    repo = Repo(tmp_path / "repo").change(base, {"index.js": "\n"})
    install = {"run": fetch("packages"), "files": ["package.json"]}

    def steps_run():
        report = review(repo, config={"auto": True, "install": install, "checks": ["true"]})
        return bool(outputs(report, "download")), outputs(report, "install")

    assert steps_run() == (True, ["packages 503\n"])
    down.clear()
    assert steps_run() == (True, ["packages 200\n"])
    assert steps_run() == (False, [])
