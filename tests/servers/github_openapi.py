"""Checks requests against GitHub's own OpenAPI description, which npm fetches once."""

import fcntl
import functools
import json
import os
import re
import subprocess
import tarfile
import tempfile
import zlib
from pathlib import Path

import jsonschema

PACKAGE = "@octokit/openapi@24.0.0"
MEMBER = "package/generated/api.github.com.json"
PATHS = re.compile(
    r"/user$|/repos/.*/(pulls|issues|collaborators|check-runs|statuses|releases/tags)"
)
METHODS = ("get", "post", "patch", "put", "delete")


def download():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        with tarfile.open(next(Path(folder).iterdir()), "r|gz") as archive:
            return json.load(archive.extractfile(next(m for m in archive if m.name == MEMBER)))


def condense(description):
    """The repository's and the user's operations, with only what a request must satisfy."""

    def resolved(value):
        if isinstance(value, list):
            return [resolved(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "$ref" in value:
            return resolved(functools.reduce(dict.get, value["$ref"].split("/")[1:], description))
        return {key: resolved(item) for key, item in value.items()}

    return {
        f"{method.upper()} {path}": {
            "name": operation["operationId"],
            "parameters": resolved(operation.get("parameters", [])),
            "body": resolved(operation.get("requestBody", {}))
            .get("content", {})
            .get("application/json", {})
            .get("schema"),
            "statuses": list(operation["responses"]),
        }
        for path, item in description["paths"].items()
        for method, operation in item.items()
        if method in METHODS and PATHS.match(path)
    }


@functools.cache
def operations():
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "glovebox-tests"
    folder.mkdir(parents=True, exist_ok=True)
    chosen = zlib.crc32(PATHS.pattern.encode())
    path = folder / f"github-operations-{PACKAGE.rpartition('@')[2]}-{chosen:08x}.json"
    with open(path.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.with_suffix(".new").write_text(json.dumps(condense(download())))
            path.with_suffix(".new").rename(path)
    return json.loads(path.read_text())


@functools.cache
def pattern_of(route):
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route))


def closed(schema):
    """GitHub ignores a misspelt key. The stand-in must not."""
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    if "items" in schema:
        result["items"] = closed(schema["items"])
    if "properties" in schema:
        result["properties"] = {key: closed(value) for key, value in schema["properties"].items()}
        result["additionalProperties"] = False
    return result


def check(method, path, query, body):
    """Returns the operation and its arguments, or raises ValueError."""
    matches = [
        (operation, match.groupdict())
        for route, operation in operations().items()
        if (match := pattern_of(route).fullmatch(f"{method} {path}"))
    ]
    if not matches:
        raise ValueError("no such operation")
    operation, arguments = min(matches, key=lambda pair: len(pair[1]))
    schemas = {parameter["name"]: parameter["schema"] for parameter in operation["parameters"]}
    arguments |= query
    try:
        for name, text in arguments.items():
            if name not in schemas:
                raise ValueError(f"no such parameter: {name}")
            arguments[name] = int(text) if schemas[name].get("type") == "integer" else text
            jsonschema.Draft4Validator(schemas[name]).validate(arguments[name])
        jsonschema.Draft4Validator(closed(operation["body"]) or {"type": "null"}).validate(body)
    except jsonschema.ValidationError as error:
        raise ValueError(error.message) from None
    return operation, arguments
