"""A stand-in for the releases of one repository, on an Enterprise Server that has TLS.

Files come from a second host by redirect, as GitHub's do. That host also serves as a mirror.
"""

import contextlib
import hashlib
import json
import os
import subprocess

from servers.web import Authority, WebServer

REPOSITORY = "your-org/glovebox"
TOKEN = "reads-the-private-copy"
CHECKSUM = f"glovebox-{os.uname().machine}.sha256"


def source_id(root):
    return subprocess.check_output([root / "scripts/source-id"], text=True).strip()


class Releases(contextlib.ExitStack):
    def __init__(self, folder, root):
        super().__init__()
        self.tag = f"bundle-{source_id(root)}"
        self.files = {}
        self.private = False
        self.send = lambda handler, content: handler.reply(content)
        self.authority = Authority(folder / "releases-ca", ["IP:127.0.0.1", "DNS:localhost"])
        self.hub, self.storage = (
            self.enter_context(WebServer(("127.0.0.1", 0), respond, self.authority))
            for respond in (self.answer, self.serve_file)
        )
        self.mirror = f"https://localhost:{self.storage.port}"
        self.env = {
            "GITHUB_SERVER_URL": f"https://127.0.0.1:{self.hub.port}",
            "GITHUB_API_URL": f"https://127.0.0.1:{self.hub.port}/api/v3",
            "GLOVEBOX_CA_FILE": self.authority.pem,
        }

    def publish(self, name, content):
        digest = hashlib.sha256(content).hexdigest()
        self.files |= {name: content, CHECKSUM: f"{digest}  {name}\n".encode()}
        return digest

    @property
    def downloads(self):
        return [seen.path for seen in self.storage.seen if seen.path.endswith(".tar.gz")]

    def add_to(self, github):
        """Has a servers.github.GitHub hand out the public release too."""
        folder = f"/{REPOSITORY}/releases/download"
        serve_git = github.serve_git

        def serve(method, url, *rest):
            if not url.path.startswith(folder):
                return serve_git(method, url, *rest)
            return 302, {"location": self.mirror + url.path.removeprefix(folder)}, b""

        github.serve_git = serve

    def answer(self, handler):
        api = f"/api/v3/repos/{REPOSITORY}/releases"
        assets = [{"id": 7000 + i, "name": name} for i, name in enumerate(self.files)]
        if not handler.path.startswith("/api/"):
            if self.private:
                return handler.reply(b"<html>Sign in</html>")
            names = {f"/{REPOSITORY}/releases/download/{self.tag}/{n}": n for n in self.files}
        elif handler.headers["Authorization"] != f"Bearer {TOKEN}" or not assets:
            names = {}
        elif handler.path == f"{api}/tags/{self.tag}":
            return handler.reply(json.dumps({"id": 1, "assets": assets}).encode())
        elif handler.headers["Accept"] != "application/octet-stream":
            return handler.reply(b"{}")
        else:
            names = {f"{api}/assets/{asset['id']}": asset["name"] for asset in assets}
        if handler.path not in names:
            return handler.reply(b'{"message": "Not Found"}', 404)
        location = f"{self.mirror}/{self.tag}/{names[handler.path]}"
        return handler.reply(status=302, headers={"Location": location})

    def serve_file(self, handler):
        name = handler.path.removeprefix(f"/{self.tag}/")
        if name not in self.files:
            return handler.reply(status=404)
        if name == CHECKSUM:
            return handler.reply(self.files[name])
        return self.send(handler, self.files[name])
