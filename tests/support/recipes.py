"""A small project whose tests need a recipe, and runs of `prepare` with a scripted model."""

import json
import re

import yaml

from servers.apt import use_only
from servers.models import ModelServer, call
from servers.packages import site
from support.boxes import write_settings
from support.program import ROOT, glovebox

WORKFLOW = """jobs:
  test:
    steps:
      - run: sh ci/prepare.sh
      - run: cp rate.sample rate && make test
"""


def unit_tests(module, *assertions):
    cases = "".join(
        f"    def test_{module}_{number}(self):\n        assert {assertion}\n"
        for number, assertion in enumerate(assertions)
    )
    return f"import unittest\nfrom shop import {module}\nclass Cases(unittest.TestCase):\n{cases}"


def tries(recipe=None, **keys):
    return call("try_recipe", recipe=recipe or yaml.safe_dump(keys))


def writes_recipe(request):
    return "try_recipe" in request.tools


def prepare(repo, responder, *extra, config=None, env=None, timeout=600):
    """The result, with its `report` and the model's `requests`."""
    path = repo.path.parent / "prepared.json"
    settings = write_settings(repo.path.parent, **(config or {}))
    arguments = ["prepare", "--repo", repo.path, "--auto", "--config", settings, "--report", path]
    with ModelServer(responder) as server:
        arguments += ["--model", server.model, *extra]
        result = glovebox(*arguments, env=server.env | (env or {}), timeout=timeout)
    result.report = json.loads(path.read_text())
    result.requests = server.requests
    return result


def serve_debs(world, monkeypatch, folder):
    """Serves what scripts/fetch-test-debs made. Returns the settings and the runner's environment
    with which `packages` installs from there."""
    files = {f"/apt/{path.name}": path.read_bytes() for path in folder.iterdir()}
    files |= {path.replace("+", "%2b"): content for path, content in files.items()}
    for server in world.servers:
        monkeypatch.setattr(server, "respond", site(files))
    # bash expands this before a step, which spares the tests an image with other sources.
    redirect = f"$( ({use_only('http://packages.example.com')}) 2>/dev/null)"
    return {"env": {"BASH_ENV": redirect}}, {"GLOVEBOX_CA_FILE": world.authority.pem}


def advice(program):
    """The commands with which the prompt tells a model to start this package's service."""
    text = (ROOT / "prompts/recipe.md").read_text()
    line = re.search(rf"^  - `{program}`.*(\n    .*)*", text, re.MULTILINE)[0]
    return [code for code in re.findall("`(.*?)`", line) if re.match("sudo|timeout", code)]
