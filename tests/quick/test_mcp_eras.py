"""How the MCP client finds out a server's revision. e2e/test_mcp.py has the official SDKs."""

import shlex
import sys

import pytest

from support.conversations import talk_to_mcp
from support.program import ROOT


def talk_to(kind):
    server = [sys.executable, str(ROOT / "tests/servers/mcp_eras.py"), kind]
    return talk_to_mcp(shlex.join(server), "greet")


@pytest.mark.parametrize(
    "kind, era",
    [
        ("exits", "legacy"),
        ("silent", "legacy"),
        ("agrees", "legacy"),
        ("lists old versions", "legacy"),
        ("slow", "modern"),
        ("resumes", "modern"),
    ],
)
def test_a_tool_is_listed_and_called(kind, era):
    got = talk_to(kind)
    assert (got["era"], got.get("error")) == (era, None)
    assert got["tools/list"]["tools"][0]["name"] == "greet"
    assert got["tools/call"]["content"][0]["text"] == "Hello."


@pytest.mark.parametrize(
    "kind, error",
    [("asks", "asks for input"), ("loops", "after 8 rounds"), ("future", "Only 2099-01-01")],
)
def test_what_cannot_work_is_an_error(kind, error):
    got = talk_to(kind)
    assert error in got["error"] and "tools/call" not in got
