"""Runs GraphQL documents that GitHub's own schema accepts. npm fetches the schema once.

Node validates and parses each document, which takes a second, so the result is kept on disk.
"""

import fcntl
import functools
import hashlib
import json
import subprocess

from support.downloads import FOLDER

from .github_api import Refusal

PACKAGE = "@octokit/graphql-schema@16.0.0"
HOME = FOLDER / f"github-graphql-{PACKAGE.rpartition('@')[2]}"
PARSER = """
import { readFileSync } from "node:fs";
import { validate } from "@octokit/graphql-schema";
import { parse } from "graphql";
const text = readFileSync(0, "utf8");
const errors = validate(text).map((error) => error.message);
console.log(JSON.stringify({ errors, document: parse(text, { noLocation: true }) }));
"""
ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}
VARIABLE_TYPES = {"String": str, "ID": str, "Int": int}


@functools.cache
def install():
    HOME.mkdir(parents=True, exist_ok=True)
    with open(HOME / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (HOME / "package-lock.json").exists():
            command = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts"]
            subprocess.run([*command, "--prefix", HOME, PACKAGE], check=True)


def parse(text):
    """Returns the document's one operation, or raises ValueError."""
    install()
    path = HOME / f"{hashlib.sha256(text.encode()).hexdigest()}.json"
    with open(HOME / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            command = ["node", "--input-type=module", "--eval", PARSER]
            path.write_bytes(subprocess.check_output(command, cwd=HOME, input=text.encode()))
        parsed = json.loads(path.read_text())
    if parsed["errors"]:
        raise ValueError("; ".join(parsed["errors"]))
    (operation,) = parsed["document"]["definitions"]
    return operation


def check_variables(operation, variables):
    declared = {
        definition["variable"]["name"]["value"]: definition["type"]
        for definition in operation["variableDefinitions"]
    }
    assert variables.keys() <= declared.keys(), "a variable is not declared"
    for name, kind in declared.items():
        required = kind["kind"] == "NonNullType"
        wanted = VARIABLE_TYPES[(kind["type"] if required else kind)["name"]["value"]]
        value = variables.get(name)
        assert isinstance(value, wanted) or (value is None and not required), name


def execute(operation, variables, root):
    """`root` holds the fields. One that takes arguments is a function, which may refuse."""
    errors = []

    def value_of(node):
        if node["kind"] == "Variable":
            return variables.get(node["name"]["value"])
        if node["kind"] == "ObjectValue":
            return values_of(node["fields"])
        return int(node["value"]) if node["kind"] == "IntValue" else node["value"]

    def values_of(nodes):
        return {node["name"]["value"]: value_of(node["value"]) for node in nodes}

    def resolve(field, parent):
        value = parent[field["name"]["value"]]
        try:
            return select(
                field, value(**values_of(field["arguments"])) if callable(value) else value
            )
        except Refusal as refusal:
            errors.append({"type": ERROR_TYPES[refusal.status], "message": refusal.body["message"]})
            return None

    def select(node, value):
        if isinstance(value, list):
            return [select(node, item) for item in value]
        if value is None or "selectionSet" not in node:
            return value
        selected = {}
        for field in node["selectionSet"]["selections"]:
            if field["kind"] == "InlineFragment":
                selected |= select(field, value)
            else:
                selected[field.get("alias", field["name"])["value"]] = resolve(field, value)
        return selected

    check_variables(operation, variables)
    data = select(operation, root)
    return {"data": data} | ({"errors": errors} if errors else {})
