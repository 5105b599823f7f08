"""MCP servers in the VM: one on the official SDK, and some that misbehave."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from servers.models import API_KEY, PROTOCOLS, call, script, status
from support.program import ROOT
from support.reviews import finish, review

SDK_VERSION = "1.32.3"
PACKAGES = [f"@modelcontextprotocol/sdk@{SDK_VERSION}", "zod@4.6.7", "esbuild@0.28.2"]


@pytest.fixture
def bundle():
    """The server and the SDK as one file, which a test's repository carries into the guest."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = caches / "glovebox-tests" / f"mcp-sdk-{SDK_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tests/servers/mcp_server.mjs", folder)
    if not (folder / "package-lock.json").exists():
        install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts"]
        subprocess.run([*install, "--prefix", folder, *PACKAGES], check=True)
    build = [
        "node_modules/.bin/esbuild",
        "mcp_server.mjs",
        "--bundle",
        "--platform=node",
        "--minify",
    ]
    return subprocess.run(build, cwd=folder, check=True, capture_output=True).stdout


def shell_server(tools, then):
    """Answers the greeting, and a request for its tools. On a call it runs `then`."""
    listing = json.dumps({"id": 2, "result": {"tools": tools}})
    return f"""read a; echo starting; echo '{{"id": 1, "result": {{}}}}'; read a; read a
        case $a in *tools/list*) echo '{listing}'; read a;; *) {then};; esac"""


def tool(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def test_a_server_on_the_official_sdk(repo, bundle):
    repo.change({"server.cjs": bundle}, {"file": "first"})
    calls = [
        call("sdk__swap", path="file", text="second" * 50_000),
        call("sdk__swap", path="file", text="third"),
        call("undo", steps=2),
        call("read_file", path="file"),
        call("sdk__swap", path=7),
        call("sdk__show_env"),
        call("sdk__die"),
    ]
    config = {"mcp": {"sdk": {"command": "node server.cjs", "timeout_seconds": 280}}}
    result = review(repo, script(calls), config=config, protocol="openai")
    assert "sdk__swap" in result.requests[0].tools, result.json["notes"]
    first, second, _, undone, mistaken, environment, died = result.requests[1].results
    assert first == "call 1: first" and undone == "1\tfirst\n"
    assert second.startswith("call 2: secondsecond") and len(second) < 20_000
    assert "validation" in mistaken and "out of luck" in died
    assert '"PATH"' in environment and API_KEY not in environment
    assert result.json["ledger"][0]["changed"] == ["file"]
    assert result.json["verdict"] == "clean" and len(result.json["notes"]) == 1


def test_a_bad_server_costs_a_note(repo):
    tools = [tool("go"), {"name": "odd", "inputSchema": {"type": "string"}}]
    servers = {
        "absent": {"command": "no-such-program"},
        "silent": {"command": "sleep 600", "timeout_seconds": 1},
        "noisy": {"command": "yes >&2", "timeout_seconds": 1},
        "floods": {"command": shell_server(tools, "yes flood")},
        "hangs": {"command": shell_server([tool("go")], "sleep 600"), "timeout_seconds": 6},
    }
    calls = [*[call("floods__go")] * 3, call("hangs__go"), call("run", command="pgrep -x yes")]
    result = review(repo.change({}, {"a": "a\n"}), script(calls), config={"mcp": servers})
    assert result.json["verdict"] == "clean"
    assert [name for name in result.requests[0].tools if "__" in name] == [
        "floods__go",
        "hangs__go",
    ]
    wanted = ["more than 4 MiB", "more than 4 MiB", "keeps failing", "in time", "exit code 1"]
    for part, got in zip(wanted, result.requests[1].results, strict=True):
        assert part in got
    notes = ["not found", "in time", "in time", "`odd`", "4 MiB", "in time"]
    for part, got in zip(notes, result.json["notes"], strict=True):
        assert part in got


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_gets_the_tools_and_may_refuse_them(repo, protocol):
    def responder(request):
        return status(400, "Invalid schema") if "db__find" in request.tools else finish()

    command = shell_server([tool("find", key={"type": "string", "nullable": True})], "exit")
    config = {"mcp": {"db": {"command": command}}}
    result = review(repo.change({}, {"a": "a\n"}), responder, config=config, protocol=protocol)
    assert result.json["verdict"] == "clean" and len(result.requests) == 2
    assert "without the MCP tools" in result.json["notes"][0]
