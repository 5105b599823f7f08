"""A host of several repositories: `git http-backend`, and the download half of Git LFS's API."""

import base64
import json
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.repos import GIT_ENVIRONMENT

TOKEN = "ghs_token_for_the_git_host"
LOGIN = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
LFS_TYPE = "application/vnd.git-lfs+json"


@dataclass
class Served:
    path: str
    authorization: str | None
    size: int
    request: bytes = b""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def serve(self):
        host, url = self.server.host, urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        if url.path in host.replacements:
            return self.stream(url.path, host.replacements[url.path]())
        status, headers, body = host.answer(self.command, url, self.headers, data)
        host.served.append(Served(url.path, self.headers["authorization"], len(body), data))
        self.send_response(status)
        for name, value in (headers | {"content-length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, path, pieces):
        served = Served(path, self.headers["authorization"], 0)
        self.server.host.served.append(served)
        self.send_response(200)
        self.send_header("connection", "close")
        self.end_headers()
        for piece in pieces:
            served.size += self.wfile.write(piece)

    do_GET = do_POST = serve


class GitHost:
    """Serves each of `repos` as /NAME.git, to those who have the token."""

    def __init__(self, repos, by_id=True, authority=None, public=False):
        self.repos = repos
        self.public = public
        self.by_id = by_id
        self.served = []
        self.replacements = {}  # from a path to a function that gives the pieces of its reply
        self.lfs_sizes_asked = []
        self._listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._listener.host = self
        self._listener.handle_error = lambda *killed_client: None
        self.url = f"http{'s' * bool(authority)}://127.0.0.1:{self._listener.server_port}"
        if authority:
            context = authority.server_context()
            self._listener.socket = context.wrap_socket(self._listener.socket, server_side=True)
        self.env = {"GITHUB_SERVER_URL": self.url, "GITHUB_TOKEN": TOKEN}

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown()
        self._listener.server_close()

    def address(self, name, login=False):
        url = self.url.replace("//", f"//x-access-token:{TOKEN}@") if login else self.url
        return f"{url}/{name}.git"

    def take_pack_bytes(self):
        """What upload-pack has sent since the last call."""
        served, self.served = self.served, []
        return sum(item.size for item in served if item.path.endswith("/git-upload-pack"))

    def answer(self, method, url, headers, data):
        name, _, rest = url.path[1:].partition(".git/")
        if name not in self.repos:
            return 404, {}, b""
        if rest.startswith("content/"):
            return self.lfs_content(name, rest.removeprefix("content/"), headers)
        if not self.public and headers["authorization"] != LOGIN:
            return 401, {"www-authenticate": 'Basic realm="git"'}, b""
        if rest == "info/lfs/objects/batch":
            return self.lfs_batch(name, json.loads(data), headers)
        variables = {
            "GIT_PROJECT_ROOT": str(self.repos[name].path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": f"/.git/{rest}",
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": method,
            "CONTENT_TYPE": headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("content-encoding", ""),
            "GIT_PROTOCOL": headers.get("git-protocol", ""),
        }
        command = ["git", "-c", f"uploadpack.allowReachableSHA1InWant={self.by_id}", "http-backend"]
        done = subprocess.run(
            command, env=GIT_ENVIRONMENT | variables, input=data, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(fields.pop("Status", "200")[:3]), fields, body

    def lfs_file(self, name, oid):
        return self.repos[name].path / ".git/lfs/objects" / oid[:2] / oid[2:4] / oid

    def lfs_batch(self, name, batch, headers):
        if not headers["accept"].startswith(LFS_TYPE) or batch["operation"] != "download":
            return 406, {}, b""
        if len(batch["objects"]) > 100:
            return 413, {}, b""
        for item in batch["objects"]:
            self.lfs_sizes_asked.append(item["size"])
            href = f"{self.address(name)}/content/{item['oid']}"
            action = {"href": href, "header": {"Authorization": f"Signed {item['oid']}"}}
            if self.lfs_file(name, item["oid"]).exists():
                item |= {"authenticated": True, "actions": {"download": action}}
            else:
                item["error"] = {"code": 404, "message": "Object does not exist"}
        return 200, {"content-type": LFS_TYPE}, json.dumps({"objects": batch["objects"]}).encode()

    def lfs_content(self, name, oid, headers):
        if headers.get_all("authorization") != [f"Signed {oid}"]:
            return 403, {}, b""
        return 200, {}, self.lfs_file(name, oid).read_bytes()
