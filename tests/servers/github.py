"""A stand-in for GitHub, laid out as an Enterprise Server: git, REST and a little GraphQL.

    with GitHub(repo) as hub:
        hub.open_pull("change")
        hub.fault = once("pulls/create-review", error(502, applied=True))
        glovebox("review", "--pr", "octo/project#7", "--post", env=hub.env)

A request that the real one would not understand fails the test when the server closes.
"""

import base64
import hashlib
import json
import re
import subprocess
import threading
import time
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from support.repos import GIT_ENVIRONMENT

from . import github_graphql, github_openapi
from .github_api import Refusal
from .github_checks import Checks

TOKEN = "ghs_" + "stand-in.token_" * 35  # as long as the real ones
API = "/api/v3"
BY_ID = "/repositories/4242"
HOURLY_LIMIT = 1000
PERMISSIONS = {"checks/create": "checks", "repos/create-commit-status": "statuses"}


@dataclass
class Request:
    name: str  # the OpenAPI operation, "graphql/query" or "graphql/mutation"
    method: str
    body: dict | None
    time: float = field(default_factory=time.time)
    status: int = 0

    @property
    def writes(self):
        return self.method != "GET" and self.name != "graphql/query"


@dataclass
class Fault:
    status: int | None  # None closes the connection with no reply
    text: str = ""
    headers: dict = field(default_factory=dict)
    applied: bool = False  # the request takes effect all the same


def error(status, message=None, applied=False, headers=None):
    text = json.dumps({"message": message}) if message else "<html>Unicorn!</html>"
    return Fault(status, text, headers or {}, applied)


def graphql_error(kind=None, applied=False):
    """GraphQL's errors come with the status 200."""
    problem = {"message": "Something went wrong"} | ({"type": kind} if kind else {})
    return Fault(200, json.dumps({"data": None, "errors": [problem]}), applied=applied)


def hang_up(applied=False):
    return Fault(None, applied=applied)


def once(name, fault):
    """For the first request of that operation. `fault` may be a function, which may give one."""
    waiting = [fault]

    def choose(request):
        if request.name != name or not waiting:
            return None
        return waiting.pop()() if callable(fault) else waiting.pop()

    return choose


def always(name, fault):
    return lambda request: fault if request.name == name else None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        self.server.hub.connections += 1
        try:
            super().handle()
        except OSError:
            self.close_connection = True  # the client was cancelled or killed

    def read_body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            length = int(self.headers.get("content-length", 0))
            data = self.rfile.read(length)
            if len(data) < length:
                raise ConnectionResetError
            return data
        data = b""
        while size := int(self.rfile.readline() or b"0", 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def serve(self):
        hub = self.server.hub
        data = self.read_body()
        try:
            serve = hub.serve_api if self.path.startswith("/api/") else hub.serve_git
            status, headers, body = serve(self.command, urlsplit(self.path), self.headers, data)
        except Exception:
            hub.violations.append(f"{self.command} {self.path}: {traceback.format_exc()}")
            status, headers, body = 400, {}, b"{}"
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in (headers | {"content-length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve


class GitHub(Checks):
    """`tls` is an SSLContext."""

    def __init__(self, repo, name="octo/project", tls=None):
        super().__init__(repo, name)
        github_openapi.operations()
        github_graphql.install()
        self.token = TOKEN
        self.former_name = None
        self.remaining = HOURLY_LIMIT  # of the repository's REST requests
        self.fault = lambda request: None
        self.connections = 0
        self.requests = []
        self.git_requests = []
        self.violations = []
        self._lock = threading.RLock()
        self._listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._listener.hub = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.server_port}"

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, kind, value, trace):
        self._listener.shutdown()
        self._listener.server_close()
        assert not self.violations, "\n".join(self.violations)

    @property
    def env(self):
        return {
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.url + API,
            "GITHUB_GRAPHQL_URL": self.url + "/api/graphql",
            "GITHUB_TOKEN": self.token,
            "GLOVEBOX_GITHUB_PACE_MS": "0",
        }

    @property
    def writes(self):
        return [request for request in self.requests if request.writes]

    def serve_git(self, method, url, headers, data):
        self.git_requests.append(url.path)
        credentials = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if headers.get("authorization") != f"Basic {credentials}":
            return 401, {"www-authenticate": 'Basic realm="GitHub"'}, b""
        name, _, rest = url.path.partition(".git/")
        if name != f"/{self.name}":
            return 404, {}, b""
        assert "receive-pack" not in url.geturl(), "Glovebox never pushes"
        variables = {
            "GIT_PROJECT_ROOT": str(self.repo.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": f"/.git/{rest}",
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": method,
            "CONTENT_TYPE": headers.get("content-type", ""),
        }
        output = subprocess.run(
            ["git", "-c", "uploadpack.allowReachableSHA1InWant=true", "http-backend"],
            env=GIT_ENVIRONMENT | variables,
            input=data,
            capture_output=True,
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(fields.pop("Status", "200")[:3]), fields, body

    def serve_api(self, method, url, headers, data):
        assert headers["user-agent"] and headers["accept"] == "application/vnd.github+json"
        assert headers["x-github-api-version"] == "2022-11-28"
        assert not data or headers["content-type"] == "application/json"
        assert TOKEN.encode() not in data, "the token is in the body"
        if headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, b'{"message": "Bad credentials"}'
        moved = f"{API}/repos/{self.former_name}/"
        if url.path.startswith(moved):
            location = self.url + url.geturl().replace(moved, f"{API}{BY_ID}/")
            return 301 if method == "GET" else 307, {"location": location}, b"{}"

        body = json.loads(data) if data else None
        operation, arguments = self.understand(method, url, body)
        request = Request(operation["name"], method, body)
        self.requests.append(request)
        fault = self.fault(request)
        with self._lock:
            if not fault or fault.applied:
                reply = self.perform(request, operation, arguments, url)
                if "graphql" not in request.name:
                    reply = self.meter(reply, method, headers["if-none-match"])
        if fault:
            reply = fault.status, fault.headers, fault.text.encode()
        request.status = reply[0]
        return reply

    def understand(self, method, url, body):
        if url.path == "/api/graphql":
            document = github_graphql.parse(body["query"])
            return {"name": f"graphql/{document['operation']}", "document": document}, {}
        assert url.path.startswith(API)
        path = url.path.removeprefix(API).replace(BY_ID, f"/repos/{self.name}", 1)
        return github_openapi.check(method, unquote(path), dict(parse_qsl(url.query)), body)

    def meter(self, reply, method, known_tag):
        """Counts a request against the rate limit, unless it is conditional and nothing changed."""
        status, headers, body = reply
        if method == "GET" and status == 200:
            tag = f'W/"{hashlib.sha256(body).hexdigest()}"'
            headers["etag"] = tag
            if tag == known_tag:
                status, headers, body = 304, {"etag": tag}, b""
        self.remaining -= status != 304 and self.remaining > 0
        limits = {
            "limit": HOURLY_LIMIT,
            "remaining": self.remaining,
            "reset": int(time.time()) + 3600,
        }
        return status, headers | {f"x-ratelimit-{name}": n for name, n in limits.items()}, body

    def perform(self, request, operation, arguments, url):
        if "document" in operation:
            variables = request.body.get("variables", {})
            result = github_graphql.execute(operation["document"], variables, self.graphql_root())
            return 200, {}, json.dumps(result).encode()
        if not self.remaining:
            return 403, {}, b'{"message": "API rate limit exceeded for installation"}'
        page = arguments.pop("page", 1)
        size = min(arguments.pop("per_page", 30), self.page_size_max)
        try:
            if "repo" in arguments:
                name = f"{arguments.pop('owner')}/{arguments.pop('repo')}"
                if name.lower() != self.name.lower():
                    raise Refusal(404, "Not Found")
            if request.writes:
                self.require(PERMISSIONS.get(request.name, "pull-requests"))
            result = getattr(self, re.sub("[/-]", "_", request.name))(
                **arguments, **request.body or {}
            )
        except Refusal as refusal:
            return refusal.status, {}, json.dumps(refusal.body).encode()
        headers = {"content-type": "application/json"}
        if isinstance(result, list):
            headers |= self.links(url, page, -(-len(result) // size))
            result = result[(page - 1) * size : page * size]
        status = int(min(operation["statuses"]))
        return status, headers, b"" if status == 204 else json.dumps(result).encode()

    def links(self, url, page, last):
        path = re.sub(r"/repos/[^/]+/[^/]+", BY_ID, url.path)
        query = dict(parse_qsl(url.query))
        relations = {"prev": page - 1, "next": page + 1, "last": last}
        links = [
            f'<{self.url}{path}?{urlencode(query | {"page": number})}>; rel="{relation}"'
            for relation, number in relations.items()
            if 1 <= number <= last and number != page
        ]
        return {"link": ", ".join(links)} if links else {}
