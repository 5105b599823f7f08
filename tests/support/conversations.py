"""Conversations with a model stand-in or an MCP server, through drivers that need no VM."""

import json
import subprocess

from support.program import BUILD, environment, finish


def start_conversations(env, *models, minutes=1):
    return subprocess.Popen(
        [BUILD / "tests/model_driver", str(minutes), *models],
        env=environment(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def converse(server, env=None, count=1, minutes=1):
    """The result, with the first conversation's `ending` and `text` on it."""
    env = server.env if env is None else env
    result = finish(start_conversations(env, *[server.model] * count, minutes=minutes))
    first = (result.json["outcomes"] or [{}])[0]
    result.ending, result.text = first.get("ending"), first.get("text")
    return result


def talk_to_mcp(command, tool):
    """What tests/mcp/driver.c prints."""
    driver = [BUILD / "tests/mcp_driver", command, tool]
    done = subprocess.run(driver, env=environment({}), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)
