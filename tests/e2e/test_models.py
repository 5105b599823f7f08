"""The protocols, their failures and the budgets. No model here calls a tool that needs a VM."""

import copy
import json
import socket
import time

import pytest

from servers import models
from servers.model_types import Rejected
from servers.models import DIALECTS, PROTOCOLS, ModelServer, attempts, call, script, status, usage
from support.program import glovebox
from support.repos import Repo
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    arguments_for,
    coverage,
    finding,
    finish,
    review,
)

SONNET = "anthropic/claude-sonnet-5-6"
LOCAL = "compatible/scripted"
QUICK = {"review": {"second_opinion": False}}


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("models") / "repo")
    return repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})


@pytest.fixture(scope="module")
def large_change(tmp_path_factory):
    """Several batches, for a model whose context is 16,000 tokens."""
    repo = Repo(tmp_path_factory.mktemp("models") / "repo")
    text = "".join(f"value_{line} = {line}\n" for line in range(500))
    return repo.change({"a": "a\n"}, {f"part{n}/values.py": text for n in range(12)})


def run_with(server, repo, config=None, env=None):
    arguments = [*arguments_for(repo, config), "--model", server.model]
    return glovebox(*arguments, env=server.env | (env or {}))


def assert_failed(result, reason):
    assert (result.code, result.json["status"]) == (3, "failed"), result
    assert reason in result.json["reason"]
    assert True not in coverage(result.json).values()


@pytest.mark.parametrize("protocol", DIALECTS)
def test_a_winding_conversation_is_accepted(change, protocol):
    title = 'Zählt "doppelt" \\ 😀'
    responder = script(
        ["Looking.", finding(title), call("no_such_tool")],
        attempts(status(529), models.stream_error(), finding(quote="absent")),
        [],
        models.raw_call("finish", '{"summary": '),
        ["Nearly", models.raw_call("finish", '{"summ'), models.truncated()],
        models.overflow(),
    )

    def after_overflow(request):
        return finish("Résumé") if "Your notes" in request.prompt else responder(request)

    result = review(change, after_overflow, config=QUICK, protocol=protocol)
    assert (result.json["status"], result.json["summary"]) == ("complete", "Résumé"), result
    assert [item["title"] for item in result.json["findings"]] == [title]
    assert [request.turn for request in result.requests] == [0, 1, 1, 1, 2, 3, 4, 5, 0]
    assert len(result.requests[1].results) == 2
    assert result.requests[1].body == result.requests[3].body
    assert "not valid JSON" in result.requests[6].results[0]
    assert "cut off" in result.requests[7].results[0]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_cut_stream_is_repeated_and_paid_for(change, protocol):
    responder = attempts([finding(), models.cut()], [finish(), usage(10, 5)])
    result = review(change, responder, protocol=protocol)
    assert (result.json["status"], result.json["findings"]) == ("complete", []), result
    receipt = result.json["usage"]
    assert receipt["models"][0]["requests"] == 2
    assert receipt["input_tokens"] >= result.requests[0].size // 4
    assert receipt["output_tokens"] > 5


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_refusal_is_not_a_clean_review(change, protocol):
    result = review(change, script([finish(), models.refusal()]), protocol=protocol)
    assert_failed(result, "refused")
    assert len(result.requests) == 1


@pytest.mark.parametrize(
    ("fault", "requests", "reason"),
    [
        (status(401, f"Wrong key {models.API_KEY}"), 1, "Wrong key *** (check the API key)"),
        (status(404), 1, "check the model's name"),
        (status(429, details={"error_code": "enforced_spend_limit_reached"}), 1, "spend limit"),
        (status(429, headers={"retry-after": "3600"}), 1, "HTTP 429"),
        (status(503, headers={"x-should-retry": "false"}), 1, "HTTP 503"),
        (status(307, headers={"location": "/elsewhere"}), 1, "base URL"),
        (status(500), 10, "HTTP 500"),
    ],
)
def test_a_failing_service_is_given_up(change, fault, requests, reason):
    result = review(change, script(fault))
    assert_failed(result, reason)
    assert len(result.requests) == requests
    assert models.API_KEY not in result.stdout + result.stderr


def test_retry_after_is_obeyed(change):
    times = []

    def responder(request):
        times.append(time.monotonic())
        return finish() if request.attempt else status(429, headers={"retry-after": "1"})

    assert review(change, responder).json["status"] == "complete"
    assert times[1] - times[0] >= 1


def test_a_dead_server_is_retried_five_times(change):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        env = {"COMPATIBLE_BASE_URL": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"}
        result = glovebox(*arguments_for(change), "--model", LOCAL, env=env)
    assert_failed(result, "connect")
    assert result.stderr.count("trying again") == 4
    assert result.json["usage"]["input_tokens"] == 0


@pytest.mark.parametrize(("code", "requests"), [(401, 1), (400, 8)])
def test_a_service_that_broke_is_not_tried_for_every_batch(large_change, code, requests):
    config = {"models": {SONNET: {"context": 16000}}, "review": {"concurrency": 1}}
    replies = [finish()]
    result = review(
        large_change, lambda _: replies.pop() if replies else status(code), config=config
    )
    assert result.json["status"] == "partial" and f"HTTP {code}" in result.json["reason"]
    assert list(coverage(result.json).values()).count("error") == 11
    assert len(result.requests) == 1 + requests


def test_parameters_are_laid_over_the_request(change):
    params = {"max_tokens": None, "stream_options": None, "temperature": 0.2}
    config = {"models": {LOCAL: {"max_output": 3000, "params": params}}}
    body = review(change, script(), config=config, protocol="compatible").requests[0].body
    assert (body["max_completion_tokens"], body["temperature"]) == (3000, 0.2)
    assert not body.keys() & {"max_tokens", "stream_options"}


def test_an_output_limit_that_is_too_high_is_lowered(change):
    def responder(request):
        if request.max_output > 8192:
            return status(400, f"max_tokens: {request.max_output} > 8192, which is the maximum")
        return finish()

    result = review(change, responder)
    assert [request.max_output for request in result.requests] == [32000, 16000, 8000]
    assert result.json["status"] == "complete"


def test_a_prompt_that_ollama_cut_fails_the_review(change):
    result = review(change, script([finish(), usage(512, 5)]), protocol="ollama")
    assert_failed(result, "OLLAMA_CONTEXT_LENGTH")


@pytest.mark.parametrize("suffix", ["", "/", "/v1/", "/v1/chat/completions"])
def test_urls_and_keys_work_as_people_paste_them(change, suffix):
    with ModelServer(script(), "compatible") as server:
        env = {"COMPATIBLE_BASE_URL": server.url + suffix, "COMPATIBLE_API_KEY": f" {server.key}\n"}
        assert run_with(server, change, env=env).json["status"] == "complete"


def test_the_receipt_prices_cached_tokens(change):
    responder = script([call("no_such_tool"), usage(5000, 100)], [finish(), usage(6000, 50, 5000)])
    receipt = review(change, responder).json["usage"]
    counts = [receipt[f"{kind}_tokens"] for kind in ("input", "cached", "output")]
    assert counts == [11000, 5000, 150]
    assert receipt["cost_usd"] == pytest.approx((6000 * 2 + 5000 * 0.1 + 150 * 10) / 1e6)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_without_usage_or_price_the_token_cap_still_holds(change, protocol):
    config = {"budget": {"tokens": 80000}}
    endless = script(*[call(f"no_such_tool_{n}") for n in range(60)])
    with ModelServer(endless, protocol, name="unlisted", reports_usage=False) as server:
        result = run_with(server, change, config)
    assert "budget.tokens" in result.json["reason"]
    assert result.json["usage"]["cost_usd"] is None
    assert 40000 < sum(item.input + item.output for item in server.billed) <= 80000


@pytest.mark.parametrize(
    ("protocol", "name", "cap"),
    [
        ("anthropic", None, "budget.usd"),
        ("openai", None, "budget.usd"),
        ("openai", "new", "4000000"),
    ],
)
def test_the_default_caps_let_a_review_spend_its_dollars(change, protocol, name, cap):
    """Most of a long review's tokens are cache reads. Without a price, tokens still cap it."""
    endless = script(*[[call(f"no_such_tool_{n}"), usage(90000, 100, 89000)] for n in range(400)])
    with ModelServer(endless, protocol, name) as server:
        result = run_with(
            server,
            change,
            {"review": {"max_turns": 400}, "models": {server.model: {"context": 200000}}},
        )
    assert cap in result.json["reason"], result
    assert name or 2.7 < result.json["usage"]["cost_usd"] <= 3


def test_the_dollar_cap_holds_against_the_dearest_replies(large_change):
    """Every byte is a token and every reply uses its whole limit, in concurrent conversations."""

    def responder(request):
        return [finish(), usage(request.size, request.max_output)]

    config = {"models": {SONNET: {"context": 16000}}, "review": {"concurrency": 4}}
    with ModelServer(responder) as server:
        result = run_with(server, large_change, config | {"budget": {"usd": 0.3}})
    spent = sum(item.input * 2 + item.output * 10 for item in server.billed) / 1e6
    assert 0.23 < spent <= 0.3
    assert result.json["usage"]["cost_usd"] == pytest.approx(spent)
    assert (result.code, result.json["status"]) == (3, "partial")
    assert set(coverage(result.json).values()) == {True, "budget"}


def test_a_repository_cannot_lift_the_operators_cap(repo):
    free = json.dumps({"models": {SONNET: {"price": {"input": 0, "output": 0}}}})
    repo.change({".github/glovebox.yml": free, "pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    assert review(repo, script()).json["usage"]["cost_usd"] == 0
    result = review(repo, script(), config={"budget": {"usd": 0.001}})
    assert (result.requests, coverage(result.json)) == ([], {"pages": "budget"})


def test_a_stalled_stream_ends_with_the_minutes(change):
    responder = script(finding(), [finish(), models.stall()])
    result = review(change, responder, config=QUICK | {"budget": {"minutes": 0.12}})
    assert (result.json["status"], len(result.json["findings"])) == ("partial", 1), result
    assert "budget.minutes" in result.json["reason"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_stand_ins_reject_a_broken_history(change, protocol):
    with ModelServer(script(call("no_such_tool")), protocol) as server:
        run_with(server, change)
    sent = server.requests[1]
    key = "input" if protocol == "openai" else "messages"
    damages = [
        lambda body: body[key].pop(),
        lambda body: body[key].pop(-2),
        lambda body: body[key][0].update(content="edited"),
        lambda body: body["tools"].pop(),
        lambda body: body.update(novelty=1),
    ]
    server.respond(sent.path, sent.headers, json.dumps(sent.body).encode())
    for damage in damages:
        body = copy.deepcopy(sent.body)
        damage(body)
        with pytest.raises(Rejected):
            server.respond(sent.path, sent.headers, json.dumps(body).encode())
