"""The settings through the real program, and the schema and manual against its parser."""

import json
import re

import jsonschema
import pytest
import yaml

from support.program import ROOT, glovebox
from support.repos import Repo

SCHEMA = json.loads((ROOT / "docs/glovebox.schema.json").read_text())
MANUAL = (ROOT / "docs/settings.md").read_text()
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
MODEL = "openai/a"


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    """Gives the effective settings for an operator's file, or None if it is refused."""
    folder = tmp_path_factory.mktemp("settings")
    repo = Repo(folder / "repo").change({"a": "a\n"}, {"a": "b\n"})

    def parse(settings):
        (folder / "settings.yml").write_text(yaml.safe_dump(settings))
        result = preview(repo, "--config", folder / "settings.yml")
        assert result.code == 0 or (result.code == 2 and "settings.yml:" in result.stderr), result
        return None if result.code else result.json["config"]

    return parse


def preview(repo, *extra):
    arguments = ["--repo", repo.path, "--base", "main", "--head", "change", "--model", "none"]
    return glovebox("review", *arguments, "--preview", "--format", "json", *extra)


def leaves(schema=SCHEMA, path=()):
    """Each key's path and schema, with those of one model."""
    if path == ("models",):
        yield from leaves(SCHEMA["$defs"]["model"], (*path, MODEL))
    for name, member in schema.get("properties", {}).items():
        yield from leaves(member, (*path, name))
    if "properties" not in schema and path != ("models",):
        yield path, schema


def nested(path, value):
    return {path[0]: nested(path[1:], value)} if path else value


def value_at(settings, path):
    return value_at(settings[path[0]], path[1:]) if path else settings


def test_keys_and_defaults_agree(parse):
    price = dict.fromkeys(["input", "output", "cached_input", "cache_write"], 1)
    model = {"context": 9000, "max_output": 99, "price": price, "params": {"seed": 1}}
    check = {"name": "a", "run": "b", "paths": ["c"]}
    given = {"setup": "a", "build": "a", "checks": [check], "models": {MODEL: model}}
    given["sandbox"] = {"cpus": 3, "memory_mib": 999, "disk_mib": 999}
    given["limits"] = {"usd": 99, "tokens": 10**9, "minutes": 99, "concurrency": 9}
    effective = parse(given | {"instructions": [{"path": "a", "text": "b"}]})
    VALIDATOR.validate(effective)
    for path, schema in leaves():
        if path != ("defaults",):
            value = value_at(effective, path)
            assert value == schema.get("default", value), path
        if path[0] != "models":
            only_operator = "Only in --config" in schema["description"]
            assert f"| `{'.'.join(path)}` {'* ' * only_operator}|" in MANUAL


def test_ranges_and_words_agree(parse):
    for path, schema in leaves():
        values = [*schema["enum"], "other"] if "enum" in schema else []
        if "minimum" in schema:
            step = 1 if schema["type"] == "integer" else 0.005
            low, high = schema["minimum"], schema["maximum"]
            values = [low - step, low, high, high + step]
        for value in values:
            settings = nested(path, value)
            assert VALIDATOR.is_valid(settings) == (parse(settings) is not None), settings


@pytest.mark.parametrize(
    ("settings", "valid"),
    [
        (yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]), True),
        (None, True),
        ({"x-anchors": [1], "review": None, "checks": "make", "instructions": {"text": "a"}}, True),
        ({"env": {"A": 1, "B": None}, "setup": ["a", "b"]}, True),
        ({"env": {"1": "a"}}, False),
        (
            {"tools": {"node": 22, "python": ">=3.10,<4"}, "install": {"run": "a", "files": "b"}},
            True,
        ),
        ({"checks": {"run": "a", "dir": "b", "timeout_minutes": 2, "results": ["*.xml"]}}, True),
        ({"tools": {"node": "22 --offline"}}, False),
        ({"packages": ["libpq-dev", "g++", "libsdl1.2-dev", "7zip"]}, True),
        ({"packages": "postgresql"}, True),
        ({"packages": "libpq-dev postgresql"}, False),
        ({"packages": ["sudo-"]}, False),
        ({"install": "npm ci"}, False),
        ({"checks": {"run": "a", "dir": "../b"}}, False),
        ({"defaults": {"checks": "make", "sandbox": {"cpus": 1}}}, True),
        ({"defaults": {"check": "make"}}, False),
        ({"network": {"credentials": {"url": "https://a.example.com/", "env": "A"}}}, True),
        ({"network": {"credentials": {"url": "http://a.example.com/", "env": "A"}}}, False),
        ({"network": {"credentials": [{"url": "https://a.example.com/"}]}}, False),
        ({"check": "make"}, False),
        ({"checks": [{"name": "a"}]}, False),
        ({"review": {"x-a": 1}}, False),
        ({"models": {"a": {}}}, False),
        ({"models": {MODEL: {"params": {"model": "b"}}}}, False),
    ],
)
def test_shapes_agree(parse, settings, valid):
    assert VALIDATOR.is_valid(settings) == valid == (parse(settings) is not None)


def test_a_mistake_in_the_repository_is_located(repo):
    text = "setup: make\r\nreview:\r\n  fail_no: high\r\n".encode("utf-16")
    result = preview(repo.change({".github/glovebox.yaml": text}, {"a": "a\n"}))
    assert result.code == 2
    assert 'glovebox.yaml:3: review.fail_no: unknown key; did you mean "fail_on"?' in result.stderr
