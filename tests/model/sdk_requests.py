"""Holds one conversation with each stand-in twice, through Glovebox and through the official SDK,
and prints both sides' requests as JSON. test_model_sdks.py runs this with no route out.

Every client gets its credentials and all of its URLs as arguments. Left to themselves, they would
ask a cloud's metadata service for the first, and take the vendor's public hosts for the second.
"""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_type_hints

import anthropic
import msal
import openai
import requests
from anthropic.lib.credentials import WorkloadIdentityCredentials
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from google.auth import identity_pool
from openai.providers import bedrock

from servers import model_sign_in as ids
from servers.model_clouds import AWS_KEY_ID, AWS_REGION, AWS_SECRET, AWS_SESSION
from servers.models import ModelServer, call, script
from servers.web import Authority
from support.conversations import converse
from support.island import Island

MARKER = {"cache_control": {"type": "ephemeral"}}
THINKING = {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}
TOOL = {"name": "look", "description": "Looks."}
SCHEMA = {"type": "object"}


def talk_to_claude(client, server, first):
    """`first` is Glovebox's first request, for the choices that are not the protocol's."""
    messages, blocks = [], [{"type": "text", "text": "Grüß dich."}]
    while True:
        options = MARKER if "cache_control" in first else {}
        marked = blocks if options else [*blocks[:-1], blocks[-1] | MARKER]
        with client.messages.stream(
            model=server.model.partition("/")[2],
            max_tokens=first["max_tokens"],
            system=[{"type": "text", "text": "Be brief."} | MARKER],
            tools=[TOOL | {"input_schema": SCHEMA}],
            messages=[*messages, {"role": "user", "content": marked}],
            **options,
            **({} if "haiku-4-5" in server.model else THINKING),
        ) as stream:
            reply = stream.get_final_message()
        if reply.stop_reason != "tool_use":
            return
        messages += [
            {"role": "user", "content": blocks},
            {"role": "assistant", "content": reply.content},
        ]
        result = {"type": "tool_result", "tool_use_id": reply.content[-1].id}
        blocks = [
            result | {"content": "Nothing.", "is_error": False},
            {"type": "text", "text": "Go on."},
        ]


def talk_to_gpt(client, server, first):
    items = [{"role": "user", "content": "Grüß dich."}]
    while True:
        *_, last = client.responses.create(
            model=server.model.partition("/")[2],
            instructions="Be brief.",
            tools=[TOOL | {"type": "function", "strict": False, "parameters": SCHEMA}],
            input=items,
            stream=True,
            store=False,
            reasoning={"effort": "high"},
            include=["reasoning.encrypted_content"],
            max_output_tokens=first["max_output_tokens"],
            prompt_cache_key=first["prompt_cache_key"],
        )
        output = last.response.output
        if output[-1].type != "function_call":
            return
        result = {"type": "function_call_output", "call_id": output[-1].call_id}
        items += [*output, result | {"output": "Nothing."}, {"role": "user", "content": "Go on."}]


def identity_of(server, federation):
    return lambda: server.sign_in.new_identity(ids.AUDIENCES[federation])


def anthropic_keyless(server):
    credentials = WorkloadIdentityCredentials(
        identity_token_provider=identity_of(server, "anthropic"),
        federation_rule_id="fdrl_1",
        organization_id=ids.TENANT,
        service_account_id="svac_1",
        workspace_id="wrkspc_1",
    )
    credentials.bind_base_url(server.url)
    return anthropic.Anthropic(base_url=server.url, credentials=credentials)


def openai_keyless(server):
    provider = {"token_type": "jwt", "get_token": identity_of(server, "openai")}
    identity = {"identity_provider_id": "idp_1", "service_account_id": "sa_1", "provider": provider}
    client = openai.OpenAI(base_url=f"{server.url}/v1", workload_identity=identity)
    # The client has no argument for this URL.
    assert client._workload_identity_auth.token_exchange_url
    client._workload_identity_auth.token_exchange_url = server.keyless_env["OPENAI_TOKEN_URL"]
    return client


def vertex(server, **credentials):
    return anthropic.AnthropicVertex(
        base_url=f"{server.url}/v1", region="us-east5", project_id="my-project", **credentials
    )


def vertex_keyless(server):
    """As in the credentials file that Google's action writes."""
    account = f"/iam/v1/projects/-/serviceAccounts/{ids.GOOGLE_ACCOUNT}:generateAccessToken"
    credentials = identity_pool.Credentials(
        audience=f"//iam.googleapis.com/{ids.GOOGLE_PROVIDER}",
        subject_token_type=ids.JWT_TYPE,
        token_url=f"{server.url}/sts/v1/token",
        service_account_impersonation_url=server.url + account,
        scopes=[ids.GOOGLE_SCOPE],
        credential_source={
            "url": f"{server.url}/oidc?api-version=2.0&audience={ids.AUDIENCES['google']}",
            "headers": {"Authorization": f"Bearer {ids.REQUEST_TOKEN}"},
            "format": {"type": "json", "subject_token_field_name": "value"},
        },
    )
    return vertex(server, credentials=credentials)


def entra_token(server):
    """MSAL first asks for the tenant's list of endpoints, which is answered here."""
    tenant = f"{server.url}/entra/{ids.TENANT}"
    endpoints = {
        "issuer": tenant,
        "authorization_endpoint": f"{tenant}/oauth2/v2.0/authorize",
        "token_endpoint": f"{tenant}/oauth2/v2.0/token",
    }
    reply = SimpleNamespace(status_code=200, text=json.dumps(endpoints), headers={})
    application = msal.ConfidentialClientApplication(
        "client-1",
        client_credential={"client_assertion": identity_of(server, "entra")},
        oidc_authority=tenant,
        instance_discovery=False,
        azure_region=False,
        http_client=SimpleNamespace(get=lambda *_, **__: reply, post=requests.post),
    )
    scopes = ["https://ai.azure.com/.default"]
    return lambda: application.acquire_token_for_client(scopes)["access_token"]


def mantle(server, **credentials):
    return anthropic.AnthropicBedrockMantle(
        base_url=f"{server.url}/anthropic", aws_region=AWS_REGION, **credentials
    )


def openai_on_bedrock(server):
    provider = bedrock(
        base_url=f"{server.url}/openai/v1",
        region=AWS_REGION,
        access_key_id=AWS_KEY_ID,
        secret_access_key=AWS_SECRET,
        session_token=AWS_SESSION,
    )
    return openai.OpenAI(provider=provider)


def foundry(server, **credentials):
    return anthropic.AnthropicFoundry(base_url=f"{server.url}/anthropic/", **credentials)


def azure(server, **credentials):
    return openai.AzureOpenAI(base_url=f"{server.url}/openai/v1", api_version="v1", **credentials)


def with_key(**more):
    return lambda server: server.env | {name: value or server.key for name, value in more.items()}


def keyless(server):
    return server.keyless_env


# Each has the stand-in, Glovebox's environment, and the SDK's client.
CASES = {
    "anthropic token": (
        "workspaces",
        with_key(ANTHROPIC_API_KEY=" ", ANTHROPIC_AUTH_TOKEN=None),
        lambda server: anthropic.Anthropic(
            base_url=server.url,
            auth_token=server.key,
            default_headers={"anthropic-workspace-id": "wrkspc_1"},
        ),
    ),
    "anthropic keyless": ("anthropic", keyless, anthropic_keyless),
    "openai key": (
        "openai",
        with_key(OPENAI_ORG_ID="org-1", OPENAI_PROJECT_ID="proj_1"),
        lambda server: openai.OpenAI(
            base_url=f"{server.url}/v1", api_key=server.key, organization="org-1", project="proj_1"
        ),
    ),
    "openai keyless": ("openai", keyless, openai_keyless),
    "bedrock signature": (
        "bedrock-mantle",
        with_key(),
        lambda server: mantle(
            server,
            aws_access_key=AWS_KEY_ID,
            aws_secret_key=AWS_SECRET,
            aws_session_token=AWS_SESSION,
        ),
    ),
    "bedrock key": (
        "bedrock-mantle",
        with_key(AWS_BEARER_TOKEN_BEDROCK=None),
        lambda server: mantle(server, api_key=server.key),
    ),
    "bedrock openai": ("bedrock-openai", with_key(), openai_on_bedrock),
    "vertex token": ("vertex", with_key(), lambda server: vertex(server, access_token=server.key)),
    "vertex keyless": ("vertex", keyless, vertex_keyless),
    "foundry key": ("foundry", with_key(), lambda server: foundry(server, api_key=server.key)),
    "foundry keyless": (
        "foundry",
        keyless,
        lambda server: foundry(server, azure_ad_token_provider=entra_token(server)),
    ),
    "azure key": (
        "azure-openai",
        lambda server: server.env | {"AZURE_OPENAI_ENDPOINT": f"{server.url}?api-version=v1"},
        lambda server: azure(server, api_key=server.key),
    ),
    "azure keyless": (
        "azure-openai",
        keyless,
        lambda server: openai.OpenAI(
            base_url=f"{server.url}/openai/v1/", api_key=entra_token(server)
        ),
    ),
}


def take_requests(server):
    """What was sent since the last call, with each token that the stand-in issued as TOKEN."""
    sent = {
        "model": [
            {"path": request.path, "headers": request.headers, "body": request.body}
            for request in server.requests
        ],
        "sign_in": [asdict(step) for step in server.sign_in.steps if step.name != "actions"],
    }
    text = json.dumps(sent)
    for token in server.sign_in.issued:
        text = text.replace(token, "TOKEN")
    server.requests.clear()
    server.sign_in.steps.clear()
    return json.loads(text)


def compare(authority, protocol, environment, client):
    with ModelServer(
        script(["Hm.", call("look")], "Bye."), protocol, tls=authority.server_context()
    ) as server:
        result = converse(server, environment(server) | {"GLOVEBOX_CA_FILE": authority.pem})
        assert result.ending == "answered", result
        first = server.requests[0].body
        ours = take_requests(server)
        talk = talk_to_claude if "messages" in first else talk_to_gpt
        talk(client(server), server, first)
        return {"ours": ours, "theirs": take_requests(server)}


def signatures(protocol, prefix="", query=""):
    """Glovebox's signature of a request, and botocore's of the same bytes at the same time."""
    custom = {"ANTHROPIC_CUSTOM_HEADERS": "X-Team:  a   b\nX-Team-Id: 7\nZ-Last: 1"}
    with ModelServer(script("Bye."), protocol) as server:
        dialect = server.dialect
        dialect.path = prefix + dialect.path + query
        url = {dialect.url_variable: server.url + prefix + dialect.base_path + query}
        result = converse(server, server.env | custom | url)
    assert result.ending == "answered", result
    (sent,) = server.requests
    _, names, ours = (part.partition("=")[2] for part in sent.headers["authorization"].split(", "))
    headers = {name: sent.headers[name] for name in names.split(";")}
    request = AWSRequest("POST", server.url + sent.path, headers, sent.data)
    request.context["timestamp"] = sent.headers["x-amz-date"]
    credentials = Credentials(AWS_KEY_ID, AWS_SECRET, AWS_SESSION)
    signer = SigV4Auth(credentials, server.dialect.service, AWS_REGION)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    return {"ours": ours, "theirs": signer.signature(text, request)}


def effort_words():
    """The values that each vendor's SDK declares, by the start of its models' names."""
    declared = {
        "claude": get_type_hints(anthropic.types.OutputConfigParam)["effort"],
        "gpt": openai.types.ReasoningEffort,
    }
    return {name: get_args(get_args(optional)[0]) for name, optional in declared.items()}


def main():
    island = Island(Path(sys.argv[1]))
    # Google's and Microsoft's libraries insist on TLS.
    authority = Authority(Path(sys.argv[1]), ["IP:127.0.0.1"])
    os.environ["SSL_CERT_FILE"] = os.environ["REQUESTS_CA_BUNDLE"] = str(authority.pem)
    results = {name: compare(authority, *case) for name, case in CASES.items()}
    signed = [
        signatures("bedrock-mantle"),
        signatures("bedrock-runtime", "/a:b%3Ac", "?z=1&a-b=%2F&a"),
    ]
    found = {"cases": results, "signatures": signed, "efforts": effort_words()}
    print(json.dumps(found | {"names_asked": island.asked}))


if __name__ == "__main__":
    main()
