"""An MCP server that meets a client of another era in the way that its argument names."""

import json
import sys

VERSION = "io.modelcontextprotocol/protocolVersion"
KIND = sys.argv[1]
IS_MODERN = KIND in ("slow", "resumes", "asks", "loops", "future")
SUPPORTED = ["2099-01-01" if KIND == "future" else "2026-07-28"]


def modern(method, parameters):
    if parameters.get("_meta", {}).get(VERSION) not in SUPPORTED:
        data = {"supported": SUPPORTED}
        return {"error": {"code": -32022, "message": f"Only {SUPPORTED[0]}", "data": data}}
    if method == "server/discover":
        return {"result": {"resultType": "complete", "supportedVersions": SUPPORTED}}
    state = parameters.get("requestState")
    if method == "tools/call" and (KIND == "loops" or (KIND != "slow" and state != "half")):
        asked = {"inputRequests": {"a": {"method": "roots/list"}}} if KIND == "asks" else {}
        return {"result": {"resultType": "input_required", "requestState": "half"} | asked}
    return served(method)


def legacy(method, parameters):
    if method == "server/discover":
        if KIND == "exits":
            sys.exit(1)
        return {
            "silent": None,
            "agrees": {"result": {}},
            "lists old versions": {"result": {"supportedVersions": ["2025-11-25"]}},
        }[KIND]
    assert "_meta" not in parameters
    return (
        {"result": {"protocolVersion": "2024-11-05"}} if method == "initialize" else served(method)
    )


def served(method):
    tools = [{"name": "greet", "inputSchema": {"type": "object"}}]
    content = [{"type": "text", "text": "Hello."}]
    return {"result": {"tools": tools} if method == "tools/list" else {"content": content}}


waiting = []
for number, line in enumerate(sys.stdin):
    waiting.append(json.loads(line))
    if KIND == "slow" and number == 0 and waiting[0]["method"] == "server/discover":
        continue  # it is not ready until the client has given up on the answer
    while waiting:
        message = waiting.pop(0)
        respond = modern if IS_MODERN else legacy
        if "id" in message and (reply := respond(message["method"], message["params"])):
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
