"""A small project whose tests need a recipe, and runs of `prepare` with a scripted model."""

import json

import yaml

from servers.models import ModelServer, call
from support.boxes import write_settings
from support.program import glovebox

WORKFLOW = "jobs:\n  test:\n    steps:\n      - run: cp rate.sample rate && make test\n"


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
