"""How hard a model is asked to think, and how its prompt cache outlasts a slow call."""

import pytest

from servers.models import ModelServer, call, script, status, truncated, usage
from support.conversations import converse
from support.program import glovebox
from support.reviews import arguments_for

ADAPTIVE = {"thinking": {"type": "adaptive"}}
REASONING_KEYS = {"thinking", "output_config", "reasoning", "reasoning_effort"}
MAX = "review: {effort: max}"


def claude(effort):
    return {"output_config": {"effort": effort}}


def gpt(effort):
    return {"reasoning": {"effort": effort}}


def with_params(name, params):
    return f"models: {{{name}: {{params: {params}}}}}"


def reasoning_of(request):
    return {key: value for key, value in request.body.items() if key in REASONING_KEYS}


@pytest.mark.parametrize(
    "protocol, name, settings, sent, limit",
    [
        ("anthropic", None, "", claude("high") | ADAPTIVE, 32000),
        ("anthropic", None, "review: {effort: low}", claude("low") | ADAPTIVE, 32000),
        ("anthropic", None, MAX, claude("max") | ADAPTIVE, 64000),
        ("anthropic", "claude-opus-4-5", MAX, claude("high"), 50000),
        ("anthropic", "claude-haiku-4-5-20251001", MAX, {}, 32000),
        ("bedrock-runtime", None, "", claude("high") | ADAPTIVE, 32000),
        ("openai", None, "", gpt("high"), 32000),
        ("openai", None, MAX, gpt("max"), 64000),
        ("openai", "gpt-5.2", MAX, gpt("xhigh"), 64000),
        ("openai", "gpt-4o", MAX, {}, 16384),
        ("openai", "unlisted", "", {}, 16000),
        ("openai", "unlisted", MAX, gpt("high"), 16000),
        ("compatible", None, "", {}, 8192),
        ("compatible", None, "review: {effort: medium}", {"reasoning_effort": "medium"}, 8192),
        ("openai", "gpt-5.2", with_params("openai/gpt-5.2", gpt("none")), gpt("none"), 32000),
        ("openai", "gpt-5.2", with_params("openai/gpt-5.2", "{reasoning: null}"), {}, 32000),
        ("openai", "gpt-5.2", with_params("openai/gpt-5.2", "{temperature: 0}"), {}, 32000),
    ],
)
def test_each_model_gets_the_parameters_that_it_takes(protocol, name, settings, sent, limit):
    with ModelServer(script("Bye."), protocol, name) as server:
        result = converse(server, server.env | {"DRIVER_SETTINGS": settings})
    (request,) = server.requests
    assert (result.ending, reasoning_of(request), request.max_output) == ("answered", sent, limit)


@pytest.mark.parametrize(
    "protocol, message",
    [
        ("anthropic", "output_config: Extra inputs are not permitted"),
        ("anthropic", "adaptive thinking is not supported on this model"),
        ("openai", "Unsupported parameter: 'reasoning.effort' is not supported with this model."),
    ],
)
def test_a_service_that_rejects_the_effort_is_used_without(protocol, message):
    def responder(request):
        if reasoning_of(request):
            return status(400, message)
        return "Bye." if request.turn else call("look")

    with ModelServer(responder, protocol) as server:
        result = converse(server)
    assert result.ending == "answered" and len(server.requests) == 3
    assert result.stderr.count("rejects the effort `high`") == 1


@pytest.mark.parametrize(
    "settings, limits",
    [
        ("", [32000, 64000, 64000]),
        ("models: {anthropic/claude-sonnet-5-6: {max_output: 9000}}", [9000] * 3),
    ],
)
def test_a_reply_that_was_cut_off_doubles_the_limit_once(settings, limits):
    cut = [call("look"), truncated()]
    with ModelServer(script(cut, cut, "Bye.")) as server:
        converse(server, server.env | {"DRIVER_SETTINGS": settings})
    assert [request.max_output for request in server.requests] == limits


def test_the_flag_overrides_the_settings_and_the_estimate_follows(repo):
    repo.change({".github/glovebox.yml": MAX}, {"a.c": "int a;\n"})
    preview = [*arguments_for(repo), "--model", "anthropic/claude-sonnet-5-6", "--preview"]
    written, flagged = glovebox(*preview).json, glovebox(*preview, "--effort", "low").json
    assert [one["config"]["review"]["effort"] for one in (written, flagged)] == ["max", "low"]
    assert written["plan"]["estimates"][0]["cost_usd"] > flagged["plan"]["estimates"][0]["cost_usd"]
    mistaken = glovebox(*preview, "--effort", "most")
    assert mistaken.code == 2 and "low, medium, high or max" in mistaken.stderr


def slow_call(tmp_path, refreshes, protocol="anthropic"):
    """The second turn's call ends once the stand-in has given each of those replies."""
    ended, left = tmp_path / "ended", list(refreshes)

    def responder(request):
        if request.max_output > 1:
            turns = [call("look"), call("look", until=str(ended)), "Bye."]
            return [turns[request.turn], usage(100_000, 10, 100_000 if request.turn else 0)]
        reply = left.pop(0) if left else usage(100_000, 1, 100_000)
        if not left:
            ended.touch()
        return [reply, truncated()]

    with ModelServer(responder, protocol) as server:
        result = converse(server, server.env | {"DRIVER_CACHE_MS": "100"})
    assert (result.ending, result.text) == ("answered", "Bye."), result
    return result, server.requests


@pytest.mark.parametrize("protocol", ["anthropic", "bedrock-runtime", "vertex"])
def test_a_slow_call_has_its_request_repeated_and_paid_for(tmp_path, protocol):
    result, requests = slow_call(tmp_path, [usage(100_000, 1, 100_000)] * 3, protocol)
    _, before, *refreshes, _ = requests
    assert len(refreshes) >= 3
    assert all(refresh.body == before.body | {"max_tokens": 1} for refresh in refreshes)
    receipt = result.json["usage"]
    assert receipt["cached_tokens"] == 100_000 * (len(requests) - 1)
    if protocol == "anthropic":
        cost = 0.2 + 0.01 * (len(requests) - 1) + (30 + len(refreshes)) * 10 / 1e6
        assert receipt["cost_usd"] == pytest.approx(cost)


@pytest.mark.parametrize("reply", [status(529), usage(100_000, 1, 0)], ids=["error", "miss"])
def test_a_refresh_that_did_not_help_is_not_repeated(tmp_path, reply):
    _, requests = slow_call(tmp_path, [reply])
    assert [request.max_output for request in requests] == [32000, 32000, 1, 32000]
