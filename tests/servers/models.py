"""A stand-in for a model service, which rejects what the real one rejects.

    responder = script(
        call("run", command="make test"),
        lambda request: ["It fails.", call("finish", summary=request.results[0])],
    )
    with ModelServer(responder) as server:
        glovebox("review", "--model", server.model, ..., env=server.env)
    assert server.requests[1].calls[0].name == "run"

A responder takes a Request (model_types.py), on any thread. It returns one item or a list of them:
text, call(), usage() or one of the faults below. Only the standard library is used.
"""

import json
import threading
import traceback
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import model_chat, model_clouds
from .model_messages import GatewayToBedrock, Messages, Workspaces
from .model_responses import Responses, WithoutReasoning
from .model_sign_in import SignIn
from .model_types import Call, Fault, Quirk, Rejected, Reply, Usage, arguments_text, require

API_KEY = "sk-stand-in-0123456789abcdef"
BYTES_A_TOKEN = 4
PROTOCOLS = ("anthropic", "openai", "compatible")
DIALECTS = {
    "anthropic": Messages,
    "openai": Responses,
    "compatible": model_chat.Chat,
    "llama.cpp": model_chat.LlamaCpp,
    "ollama": model_chat.Ollama,
    "vllm": model_chat.Vllm,
    "openrouter": model_chat.OpenRouter,
    "azure": model_chat.Azure,
    "gemini": model_chat.Gemini,
}
# Services that speak one of the above, but differ in their address, sign-in or options.
VARIANTS = {
    "workspaces": Workspaces,
    "gateway-to-bedrock": GatewayToBedrock,
    "without-reasoning": WithoutReasoning,
    "mistral": model_chat.Mistral,
    "bedrock-mantle": model_clouds.BedrockMantle,
    "bedrock-runtime": model_clouds.BedrockRuntime,
    "bedrock-openai": model_clouds.BedrockOpenAI,
    "vertex": model_clouds.Vertex,
    "foundry": model_clouds.Foundry,
    "azure-openai": model_clouds.AzureOpenAI,
}


def call(name, /, **arguments):
    return Call(name, arguments)


def raw_call(name, text):
    """A call whose arguments are `text`, valid JSON or not."""
    return Call(name, text)


def usage(input, output, cached=0):
    """Reports these counts instead of one token for four bytes."""
    return Usage(input, output, cached)


def status(code, message="The stand-in was told to fail.", headers=None, **details):
    """An HTTP error. Retries are quick unless `headers` is given. `details` join the error."""
    headers = {"retry-after-ms": "1"} if headers is None else headers
    return Fault("status", code, message, headers, details)


def cut():
    """Drops the connection before the last event of the other items."""
    return Fault("cut")


def stream_error(message="Internal server error"):
    """An error event in place of the last one."""
    return Fault("stream_error", text=message)


def busy(message="Overloaded"):
    """A 200 whose last event says that the service is overloaded, or the account rate limited."""
    return Fault("busy", text=message)


def stall(seconds=3600):
    """Goes silent before the last event, for that long or until the server closes."""
    return Fault("stall", seconds=seconds)


def refusal():
    return Fault("refusal")


def overflow():
    """The history does not fit the context."""
    return Fault("overflow")


def truncated():
    """The output limit ended the reply."""
    return Fault("truncated")


def raw(body, content_type="text/event-stream", code=200):
    return Fault("raw", code, body, {"content-type": content_type})


def resolve(step, request):
    return step(request) if callable(step) else step


def attempts(*steps):
    """Picks by how often the same history came before. The last step repeats."""
    return lambda request: resolve(steps[min(request.attempt, len(steps) - 1)], request)


def script(*turns, verdict=None):
    """Picks by turn number, and calls `finish` after the last. A turn may be a responder.

    A model that is recalled to see the checks' results repeats its `finish`.
    A second opinion is answered by `verdict`, which by default keeps the finding.
    """

    def responder(request):
        if request.is_second_opinion:
            return resolve(verdict or call("verdict", keep=True, reason="It holds."), request)
        if request.turn >= len(turns):
            done = [made.arguments for made in request.calls if made.result == "Done."]
            return call("finish", **(done[-1] if done else {"summary": "Done."}))
        return resolve(turns[request.turn], request)

    return responder


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        stand_in = self.server.stand_in
        self.close_connection = True
        length = int(self.headers.get("content-length", 0))
        data = self.rfile.read(length)
        if len(data) < length:
            return  # the client was cancelled or killed
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            if step := stand_in.sign_in.read(self.path, headers, data):
                self.answer_sign_in(stand_in, step)
            else:
                self.answer(stand_in, *stand_in.respond(self.path, headers, data))
        except Rejected as rejected:
            if not isinstance(rejected, Quirk):
                stand_in.violations.append(str(rejected))
            self.send_error_body(rejected.status, str(rejected))
        except OSError:
            pass  # likewise
        except Exception:
            stand_in.violations.append(traceback.format_exc())
            self.send_error_body(400, "The responder failed.")

    do_GET = do_POST

    def answer_sign_in(self, stand_in, step):
        require((self.command == "GET") == (step.name == "actions"), "wrong method", 405)
        fault = stand_in.sign_in.fault(step)
        if not fault:
            self.send_whole(200, json.dumps(stand_in.sign_in.answer(step)), {})
        elif fault.kind == "status":
            error = {"error": "invalid_grant", "error_description": fault.text}
            self.send_whole(fault.status, json.dumps(error), fault.headers)
        elif fault.kind == "raw":
            self.send_whole(fault.status, fault.text, fault.headers)
        elif fault.kind == "stall":
            stand_in.closing.wait(fault.seconds)
        else:
            assert fault.kind == "cut"

    def send_whole(self, code, text, headers):
        data = text.encode()
        self.send_response(code)
        for name, value in ({"content-type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def send_error_body(self, code, message, headers=None, details=None):
        body = self.server.stand_in.dialect.error(code, message, details or {})
        self.send_whole(code, json.dumps(body), headers or {})

    def send_chunk(self, text, last=False):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(data), data, b"0\r\n\r\n" if last else b""))

    def answer(self, stand_in, request, reply, fault):
        dialect = stand_in.dialect
        if fault.kind == "status":
            return self.send_error_body(fault.status, fault.text, fault.headers, fault.details)
        if fault.kind == "raw":
            return self.send_whole(fault.status, fault.text, fault.headers)
        if fault.kind == "overflow":
            code, body = dialect.overflow()
            return self.send_whole(code, json.dumps(body), {})

        *events, last = dialect.events(reply, request.body)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        self.send_chunk("".join(events))
        if fault.kind == "cut" or (fault.kind == "stall" and stand_in.closing.wait(fault.seconds)):
            return
        if fault.kind == "stream_error":
            last = dialect.error_event(fault.text)
        if fault.kind == "busy":
            last = dialect.busy_event(fault.text)
        self.send_chunk(last, last=True)


class Listener(ThreadingHTTPServer):
    request_queue_size = 256


class ModelServer:
    """`protocol` is a key of DIALECTS or VARIANTS, `name` the model's without its prefix.

    `tls` is an SSLContext. `env` signs in with a key, and `keyless_env` with an OIDC token.
    Any model name is served, so a jury's members can share a server and differ by `request.model`.
    """

    def __init__(self, responder, protocol="anthropic", name=None, reports_usage=True, tls=None):
        self.responder = responder
        self.dialect = (DIALECTS | VARIANTS)[protocol]()
        self.reports_usage = reports_usage
        self.requests = []
        self.violations = []
        self.billed = []  # the Usage of each reply that was begun
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._earlier = {}  # a history's digest to its request
        self._attempts = Counter()

        self._listener = Listener(("127.0.0.1", 0), Handler)
        self._listener.stand_in = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.server_port}"
        self.key = API_KEY
        self.env = self.dialect.environment(self.url, self.key)
        self.model = f"{self.dialect.prefix}/{name or self.dialect.default_name}"
        self.sign_in = SignIn(self.url)

    @property
    def keyless_env(self):
        addresses = {name: value for name, value in self.env.items() if value != self.key}
        return addresses | self.sign_in.environment(self.dialect.federation)

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, kind, value, trace):
        self.closing.set()
        self._listener.shutdown()
        self._listener.server_close()
        assert not self.violations, "\n".join(self.violations)

    def _authenticate(self, path, headers, data):
        if isinstance(self.dialect, model_clouds.Aws) and self.dialect.is_signed(
            path, headers, data
        ):
            return
        key = self.dialect.key_in(headers)
        if not self.sign_in.accepts(key):
            return require(key == self.key, "invalid API key", 401)
        require(not headers.keys() & {"x-api-key", "api-key"}, "a token was sent as a key", 401)
        if self.dialect.federation == "anthropic":
            betas = headers.get("anthropic-beta", "").split(",")
            require("oauth-2025-04-20" in betas, "OAuth authentication is not supported", 401)

    def _read(self, path, headers, data):
        # On Azure's v1 API this query is optional.
        require(
            path.removesuffix("?api-version=v1") == self.dialect.path, f"no such path: {path}", 404
        )
        self._authenticate(path, headers, data)
        require(headers.get("content-type") == "application/json", "invalid content type")
        try:
            body = json.loads(data.decode())
            require(body["stream"] is True, "a long request must be streamed")
            digests = self.dialect.seals(body)
            request = self.dialect.read(body, headers, digests)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Rejected(f"malformed request: {error!r}") from error
        sent = {"body": body, "headers": headers, "path": path, "data": data, "size": len(data)}
        return replace(request, **sent), digests

    def respond(self, path, headers, data):
        request, (*prefixes, seal) = self._read(path, headers, data)
        with self._lock:
            known = [self._earlier[digest] for digest in prefixes if digest in self._earlier]
            request.turn = known[-1].turn + 1 if known else 0
            request.attempt = self._attempts[seal]
            self._attempts[seal] += 1
            self._earlier[seal] = request
            self.requests.append(request)

        items = self.responder(request)
        items = items if isinstance(items, list | tuple) else [items]
        texts = [item for item in items if isinstance(item, str)]
        calls = [
            replace(item, id=f"call_{request.turn}_{index}")
            for index, item in enumerate(items)
            if isinstance(item, Call)
        ]
        fault = next((item for item in items if isinstance(item, Fault)), Fault("none"))
        written = sum(map(len, texts + [arguments_text(item) for item in calls]))
        cached = known[-1].size if known and self.dialect.caches(request.body) else 0
        counted = Usage(
            request.size // BYTES_A_TOKEN, written // BYTES_A_TOKEN + 1, cached // BYTES_A_TOKEN
        )
        counted = next((item for item in items if isinstance(item, Usage)), counted)
        if fault.kind not in ("status", "overflow", "raw", "busy"):
            self.billed.append(counted)
        stop = fault.kind if fault.kind in ("truncated", "refusal") else "end"
        reply = Reply(texts, calls, counted if self.reports_usage else None, stop, seal)
        return request, reply, fault
