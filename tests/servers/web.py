"""A private CA, web servers that remember what they were sent, and a company proxy."""

import contextlib
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Authority:
    """A CA (`pem`), and one server certificate from it for `names`, such as DNS:example.com."""

    def __init__(self, folder, names):
        folder.mkdir(parents=True, exist_ok=True)
        self.pem, self.key = folder / "ca.pem", folder / "ca.key"
        self.server_pem, self.server_key = folder / "server.pem", folder / "server.key"
        self.issue(self.pem, self.key, "/CN=Test CA", "-addext", "keyUsage=keyCertSign")
        self.issue(
            *(
                self.server_pem,
                self.server_key,
                "/CN=Test server",
                "-CA",
                self.pem,
                "-CAkey",
                self.key,
            ),
            *(
                "-addext",
                f"subjectAltName={','.join(names)}",
                "-addext",
                "basicConstraints=CA:FALSE",
            ),
        )

    @staticmethod
    def issue(pem, key, subject, *options):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        command = [*request.split(), "-subj", subject, "-out", pem, "-keyout", key, *options]
        subprocess.run(command, check=True, capture_output=True)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server_pem, self.server_key)
        return context


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self.answer

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self.command, self.path, self.headers, self.body))
        self.server.respond(self)

    def reply(self, body=b"", status=200, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class WebServer(ThreadingHTTPServer):
    """Calls `respond(handler)` for each request. With an `authority` it speaks TLS."""

    request_queue_size = 1024

    def __init__(self, address, respond, authority=None):
        super().__init__(address, Handler)
        self.respond = respond
        self.context = authority and authority.server_context()
        self.port = self.server_address[1]
        self.seen = []
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_bind(self):
        """Without the base class's lookup of its own name."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def finish_request(self, request, client_address):
        self.connections += 1
        with contextlib.suppress(OSError):
            if self.context:
                request = self.context.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, client_address)

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


def copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def proxy_to(address, login):
    """A `respond` that wants `login`, joins a CONNECT to `address`, and answers the rest itself."""

    def respond(handler):
        if handler.headers["Proxy-Authorization"] != login:
            return handler.reply(b"company login page", 407, {"Proxy-Authenticate": "Basic"})
        if handler.command != "CONNECT":
            return handler.reply(b"from the proxy")
        with socket.create_connection((address, int(handler.path.split(":")[1]))) as server:
            handler.wfile.write(b"HTTP/1.1 200 Connected\r\nX-From-Proxy: 1\r\n\r\n")
            threading.Thread(target=copy, args=(handler.connection, server), daemon=True).start()
            copy(server, handler.connection)
        handler.close_connection = True

    return respond
