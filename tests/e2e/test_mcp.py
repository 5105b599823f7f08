"""MCP servers in the VM: one on the official SDK, and some that misbehave."""

import contextlib
import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from servers.mcp_shell import shell_server, tool
from servers.models import API_KEY, PROTOCOLS, call, script, status
from support.conversations import talk_to_mcp
from support.downloads import FOLDER
from support.program import ROOT
from support.reviews import finish, review

PACKAGES = ["@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/server@2.6.0"]
PACKAGES += ["zod@4.6.7", "esbuild@0.28.2"]


def bundle_of(name):
    """A server and its SDK as one file, which a test's repository can carry into the guest."""
    folder = FOLDER / f"mcp-sdks-{hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:12]}"
    if not folder.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as draft:
            install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts"]
            subprocess.run([*install, "--prefix", f"{draft}/sdks", *PACKAGES], check=True)
            with contextlib.suppress(OSError):  # another test was quicker
                Path(draft, "sdks").rename(folder)
    build = ["node_modules/.bin/esbuild", "--bundle", "--platform=node", "--minify"]
    source = (ROOT / "tests/servers" / name).read_bytes()
    return subprocess.run(build, input=source, cwd=folder, check=True, capture_output=True).stdout


def unquoted(result):
    return re.fullmatch(r"(?s)<untrusted-(\w+)>\n(.*)\n</untrusted-\1>\n", result)[2]


@pytest.mark.parametrize(
    "name, argument, era",
    [
        ("mcp_server.mjs", "", "legacy"),
        ("mcp_modern.mjs", "serve", "modern"),
        ("mcp_modern.mjs", "reject", "modern"),
    ],
)
def test_the_official_sdks_of_both_eras(tmp_path, name, argument, era):
    (tmp_path / "server.cjs").write_bytes(bundle_of(name))
    got = talk_to_mcp(f"node {tmp_path}/server.cjs {argument}", "show.env")
    assert "PATH" in got["tools/call"]["content"][0]["text"]
    # On a busy machine, one that serves both eras may start too slowly for the newer.
    assert got["era"] == era or argument == "serve"


def test_a_server_on_the_official_sdk(repo):
    repo.change({"server.cjs": bundle_of("mcp_server.mjs")}, {"file": "first"})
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
    assert unquoted(first) == "call 1: first" and undone == "1\tfirst\n"
    assert unquoted(second).startswith("call 2: secondsecond") and len(second) < 20_000
    assert "validation" in mistaken and "out of luck" in unquoted(died)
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
        "hangs": {"command": shell_server([tool("go")], "sleep 600"), "timeout_seconds": 10},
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
