"""How the machine's file, --config and a repository's file add up, and secrets among them."""

import json
import re

import pytest

from support.program import glovebox

FILE = ".github/glovebox.yml"
CHECK = {"name": "scan", "run": "scan", "paths": [], "results": [], "coverage": []}


@pytest.fixture
def validate(tmp_path):
    def run(team, *operators, machine=None, output="json"):
        arguments, prefix = [], ()
        for name, settings in [("team", team), *enumerate(operators)]:
            (tmp_path / f"{name}.yml").write_text(json.dumps(settings, indent=1))
            arguments += ["team.yml"] if name == "team" else ["--config", f"{name}.yml"]
        if machine is not None:
            script = 'mount -t tmpfs none /etc && eval "$0" && exec "$@"'
            prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, machine]
        return glovebox("validate", "--format", output, *arguments, cwd=tmp_path, prefix=prefix)

    return run


def usd(amount):
    return {"budget": {"usd": amount}}


def ignore(*patterns):
    return {"paths": {"ignore": list(patterns)}}


@pytest.mark.parametrize(
    ("team", "operators", "key", "value"),
    [
        # The operator's own keys have the last word, as they always had.
        (usd(0.5), [usd(5)], "budget.usd", 5),
        (ignore("a"), [ignore("b")], "paths.ignore", ["b"]),
        ({}, [usd(5), usd(7)], "budget.usd", 7),
        (usd(0.5), [{"defaults": usd(5)}], "budget.usd", 0.5),
        ({}, [{"defaults": usd(5)}], "budget.usd", 5),
        ({}, [usd(1), {"defaults": usd(5)}], "budget.usd", 1),
        (
            ignore("a"),
            [{"defaults": ignore("b")}, {"defaults": ignore("c")}],
            "paths.ignore",
            list("bca"),
        ),
        (ignore(), [{"defaults": ignore("b")}], "paths.ignore", ["b"]),
        (ignore("a"), [{"defaults": ignore("b")} | ignore("c")], "paths.ignore", ["c"]),
        (
            {"env": {"A": "1"}},
            [{"defaults": {"env": {"A": "0", "B": "0"}}}],
            "env",
            {"A": "1", "B": "0"},
        ),
        ({"checks": "scan"}, [{"defaults": {"checks": "scan"}}], "checks", [CHECK, CHECK]),
        ({"setup": "a"}, [{"defaults": {"setup": "b"}}], "setup", "a"),
        (usd(0.5), [{"limits": {"usd": 5}}], "budget.usd", 0.5),
        (usd(50), [{"limits": {"usd": 5}}], "budget.usd", 5),
        ({}, [{"limits": {"usd": 0}}], "budget.usd", 0),
        ({}, [{"limits": {"usd": 5}}, usd(50) | {"limits": {"usd": 99}}], "budget.usd", 5),
        ({}, [{"limits": {"usd": 2}}, {"limits": {"usd": 1}}, {"limits": None}], "budget.usd", 1),
        ({}, [{"limits": {"tokens": 9}}], "budget.tokens", 9),
        ({}, [{"limits": {"minutes": 2}}], "budget.minutes", 2),
        (
            {"review": {"concurrency": 64}},
            [{"limits": {"concurrency": 4}}],
            "review.concurrency",
            4,
        ),
    ],
)
def test_layers(validate, team, operators, key, value):
    settings = validate(team, *operators).json
    for part in key.split("."):
        settings = settings[part]
    assert settings == value


@pytest.mark.parametrize(
    ("team", "operator", "message"),
    [
        ({"limits": {"usd": 9}}, {}, "team.yml:2: limits: only the runner's operator"),
        ({"defaults": usd(9)}, {}, "only the runner's operator"),
        (
            {"network": {"credentials": [{"url": "https://a.example.com/", "env": "A"}]}},
            {},
            "only the runner's",
        ),
        ({"sandbox": {"private_images": ["a/"]}}, {}, "only the runner's operator"),
        ({}, {"defaults": {"limits": {"usd": 1}}}, "0.yml:3: defaults.limits: move this out"),
        (
            {},
            {"defaults": {"budget": {"used": 1}}},
            'defaults.budget.used: unknown key; did you mean "usd"',
        ),
        ({}, {"defaults": ["a"]}, "defaults: expected a mapping"),
    ],
)
def test_mistakes(validate, team, operator, message):
    result = validate(team, operator)
    assert result.code == 2 and message in result.stderr, result


def test_each_value_is_shown_with_its_origin(validate):
    machine = r"printf 'defaults:\n  paths: {ignore: m}\nlimits: {usd: 2}\n' >/etc/glovebox.yml"
    team = ignore("t") | usd(9) | {"env": {"A": "1"}}
    result = validate(team, {"auto": True}, machine=machine, output="text")
    assert result.stdout.startswith("Valid: team.yml, /etc/glovebox.yml, 0.yml\n"), result
    assert {
        'paths.ignore: "m" # /etc/glovebox.yml:2 (defaults)',
        'paths.ignore: "t" # team.yml:3',
        'env.A: "1" # team.yml:11',
        "auto: true # 0.yml:2",
        "budget.usd: 2.0 # /etc/glovebox.yml:3 (limits)",
        "sandbox.snapshot: true # built in",
        'user: "runner" # built in',
    } <= set(re.sub(" +", " ", result.stdout).splitlines())


def test_a_machine_file_that_cannot_be_read_stops_the_run(validate):
    result = validate({}, machine="mkdir /etc/glovebox.yml")
    assert result.code == 2 and "this machine's settings" in result.stderr


@pytest.mark.parametrize(
    ("settings", "warns", "hidden"),
    [
        ({"env": {"INDEX": "https://ci:hunter2hunter2@packages.example.com/"}}, True, "hunter2"),
        ({"env": {"INDEX": "https://u:pw@packages.example.com/"}}, True, ":pw@"),
        ({"setup": "git clone https://0123456789abcdef01@git.example.com/a"}, True, "0123456789"),
        ({"env": {"NPM_TOKEN": "${{ secrets.NPM }}"}}, True, None),
        ({"env": {"NPM_TOKEN": "npm_0123456789abcdef"}}, True, "npm_0123"),
        ({"env": {"DATABASE_URL": "postgres://postgres:postgres@localhost/a"}}, False, None),
        ({"env": {"DATABASE_URL": "postgres://app:app@127.0.0.1:5432/a"}}, False, None),
        ({"env": {"INDEX": "https://ci:hunter2hunter2@127.example.com/"}}, True, "hunter2"),
        ({"env": {"DB_PASSWORD": "test"}}, False, None),
        (
            {"setup": "git clone ssh://git@git.example.com/a https://u:$P@a.example.com"},
            False,
            None,
        ),
    ],
)
def test_a_secret_in_the_settings_is_pointed_out_and_hidden(repo, settings, warns, hidden):
    repo.change({FILE: json.dumps(settings)}, {"a": "a\n"})
    sides = ["--repo", repo.path, "--base", "main", "--head", "change"]
    review = glovebox("review", *sides, "--model", "none", "--preview", "--format", "json")
    assert any("network.credentials" in note for note in review.json["notes"]) == warns
    for result in (review, glovebox("validate", cwd=repo.path)):
        assert ("network.credentials" in result.stderr) == warns
        assert not hidden or hidden not in result.stdout + result.stderr


def test_a_pull_requests_own_file_cannot_hide_text(repo):
    hider = {"env": {"A": "https://u:dangerous_change.c@a.example.com/"}}
    repo.change({}, {FILE: json.dumps(hider), "dangerous_change.c": "a\n"})
    sides = ["--repo", repo.path, "--base", "main", "--head", "change"]
    assert (
        "dangerous_change.c"
        in glovebox("review", *sides, "--model", "none", "--format", "json").stdout
    )
