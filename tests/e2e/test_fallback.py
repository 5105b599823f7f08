"""The fallback model, and whole reviews that sign in without a key."""

import json
from pathlib import Path

import pytest

from servers import models
from servers.mcp_shell import shell_server, tool
from servers.model_clouds import AWS_SECRET, AWS_SESSION
from servers.model_sign_in import REQUEST_TOKEN
from servers.models import ModelServer, call, script, status, usage
from support.boxes import children_of
from support.hosted import hosted_pull
from support.program import finish as finish_process
from support.program import glovebox, start
from support.repos import Repo
from support.reviews import PAGES_BASE, PAGES_HEAD, arguments_for, by_title, finding, finish

QUICK = {"review": {"second_opinion": False}}


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("fallback") / "repo")
    return repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})


def review_with_fallback(repo, first, second, config=QUICK):
    """The fallback is at another provider. The result has both servers on it."""
    with ModelServer(first) as primary, ModelServer(second, "openai") as fallback:
        arguments = [*arguments_for(repo, config), "--fallback-model", fallback.model]
        result = glovebox(*arguments, env=primary.env | fallback.env)
    result.primary, result.fallback = primary, fallback
    return result


@pytest.mark.parametrize(
    "fault, reason",
    [
        (models.refusal(), "it refused: cyber: It looks like an exploit."),
        (status(529, "Overloaded"), "HTTP 529: Overloaded"),
    ],
    ids=["refusal", "outage"],
)
def test_the_fallback_goes_on_from_the_notes_and_is_named(change, fault, reason):
    first = script(["Pages are counted twice.", finding("Early")], fault)
    second = script([finding("Late", quote="# pages ITEMS SIZE"), finish(), usage(1000, 100)])
    result = review_with_fallback(change, first, second)
    report = result.json
    assert report["status"] == "complete", result
    prompt = result.fallback.requests[0].prompt
    assert "Pages are counted twice." in prompt and "pages: Early" in prompt

    authors = {title: item["models"] for title, item in by_title(report).items()}
    assert authors == {"Early": [result.primary.model], "Late": [result.fallback.model]}
    (note,) = [note for note in report["notes"] if "fallback" in note]
    assert f"{result.fallback.model} took over 1 conversation from {result.primary.model}" in note
    assert reason in note
    costs = {item["model"]: item["cost_usd"] for item in report["usage"]["models"]}
    assert costs[result.fallback.model] == pytest.approx((1000 * 2 + 100 * 10) / 1e6)
    assert costs[result.primary.model] > 0


def test_a_second_opinion_names_the_model_that_gave_it(change):
    first = script(finding(), verdict=models.refusal())
    second = script(verdict=call("verdict", keep=False, reason="It is meant."))
    result = review_with_fallback(change, first, second, config=None)
    assert f"second opinion ({result.fallback.model}): It is meant." in json.dumps(result.json)


def test_when_both_refuse_the_review_fails_with_both_reasons(change):
    result = review_with_fallback(change, script(models.refusal()), script(models.refusal()))
    assert (result.code, result.json["status"]) == (3, "failed")
    assert "an exploit.; then the fallback openai/gpt-6.2-sol: it refused" in result.json["reason"]
    assert len(result.primary.requests) == len(result.fallback.requests) == 1


def test_the_fallback_gets_the_mcp_tools_that_were_dropped_in_vain(change):
    config = QUICK | {"mcp": {"db": {"command": shell_server([tool("find")], "exit")}}}
    result = review_with_fallback(change, script(status(404)), script(), config)
    requests = [*result.primary.requests, *result.fallback.requests]
    assert ["db__find" in request.tools for request in requests] == [True, False, True], result
    assert not any("MCP" in note for note in result.json["notes"])


def test_a_policy_violation_is_not_handed_on(change):
    violation = status(403, "Stopped.", details={"error_code": "misalignment_policy_violation"})
    result = review_with_fallback(change, script(violation), script())
    assert result.json["status"] == "failed" and "the service stopped it" in result.json["reason"]
    assert (len(result.primary.requests), result.fallback.requests) == (1, [])


def test_a_fallback_without_a_key_is_refused_before_anything_is_spent(change):
    with ModelServer(script()) as server:
        result = glovebox(*arguments_for(change), "--fallback-model", "openai/x", env=server.env)
    assert result.code == 2 and "--fallback-model: the model openai/x needs" in result.stderr
    assert not server.requests


def test_a_keyless_workflow_reviews_a_branch_and_skips_a_fork(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        keyless = pr.model.keyless_env | {"ANTHROPIC_API_KEY": ""}
        step = pr.review(env=keyless)
        assert step.outcome == (0, "complete") and pr.model.sign_in.count("anthropic") == 1, step

        pr.hub.open_pull("change", fork=True)
        pr.hub.read_only = True
        no_identity = {"ACTIONS_ID_TOKEN_REQUEST_URL": "", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": ""}
        step = pr.review("--fallback-model", "bedrock/m", env=keyless | no_identity)
        assert step.outcome == (0, "skipped") and "no model key" in step.summary, step


def test_no_credential_reaches_a_child_process_or_any_output(change):
    """The model repeats every secret, which stands for any way in which one could come back."""
    custom = {"X-Gateway-Key": "gateway-key-0123456789", "X-Repository": "pages-counter"}
    environments = []

    def secrets():
        return [
            AWS_SECRET,
            AWS_SESSION,
            REQUEST_TOKEN,
            custom["X-Gateway-Key"],
            *server.sign_in.issued,
        ]

    def repeat(request):
        children = children_of(process.pid).values()
        environments.extend(Path(f"/proc/{pid}/environ").read_text() for pid in children)
        text = " ".join([*secrets(), custom["X-Repository"]])
        return [call("no_such_tool", command=secrets()[-1]), finding(body=text), finish(text)]

    with ModelServer(script(call("run", command="env"), repeat)) as server:
        env = server.keyless_env | {
            "AWS_SECRET_ACCESS_KEY": AWS_SECRET,
            "AWS_SESSION_TOKEN": AWS_SESSION,
            "ANTHROPIC_CUSTOM_HEADERS": "\n".join(map(": ".join, custom.items())),
        }
        process = start(*arguments_for(change, QUICK), env=env)
        result = finish_process(process)
    assert result.json["summary"] == "*** " * 6 + "pages-counter", result
    assert environments and "PATH=" in server.requests[1].results[0]
    seen = "".join([repr(result), *environments, server.requests[1].results[0]])
    assert [secret for secret in secrets() if secret in seen] == []
