"""An MCP server as a shell command, which starts quickly even under emulation."""

import json


def tool(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def shell_server(tools, then):
    """Answers the greeting, and a request for its tools. On a call it runs `then`."""
    found = json.dumps({"id": 1, "result": {"supportedVersions": ["2026-07-28"]}})
    listing = json.dumps({"id": 2, "result": {"tools": tools}})
    return f"""read a; echo starting
        case $a in
            *server/discover*) echo '{found}'; read a; echo '{listing}'; read a;;
            *) {then};;
        esac"""
