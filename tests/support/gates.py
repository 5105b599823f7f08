"""The real, jailed gate without a VM. Its guest is Python (Link) or the real relay (Guest)."""

import contextlib
import http.client
import json
import os
import signal
import socket
import ssl
import struct
import subprocess
import threading
from pathlib import Path

from support.program import BUILD, environment

DRIVER = BUILD / "gate_driver"
OPEN, DATA, CREDIT, END, CLOSE, RESET = range(1, 7)
WINDOW_UP = 64 << 10
WINDOW_DOWN = 1 << 20
PATIENCE = 60


def frame(stream, kind, payload=b"", size=None):
    return (
        struct.pack(">II", stream, kind << 24 | (len(payload) if size is None else size)) + payload
    )


def send_command(process, line):
    process.stdin.write(f"{line}\n")
    process.stdin.flush()
    answer = process.stdout.readline()
    assert answer, process.stderr.read()
    return json.loads(answer)


def spawn(command, sockets, env=None):
    pipe = subprocess.PIPE
    fds = [one.fileno() for one in sockets]
    return subprocess.Popen(
        command, pass_fds=fds, env=environment(env), stdin=pipe, stdout=pipe, stderr=pipe, text=True
    )


def packets(*lines):
    """A request in git's protocol. Bytes stand as they are, for the flush and the delimiter."""
    return b"".join(
        line if isinstance(line, bytes) else b"%04x%s\n" % (len(line) + 5, line.encode())
        for line in lines
    )


def outcomes(records):
    return {(r["host"], r["port"], r["reason"]): r["requests"] for r in records}


class Gate:
    killed = False

    def __init__(self, env=None, limits=None, canary_port=0, **policy):
        pairs = [socket.socketpair() for _ in range(4)]
        setup = json.dumps({"policy": policy, "limits": limits or {}, "canary_port": canary_port})
        command = [DRIVER, "host", BUILD / "glovebox-gate", setup]
        self.process = spawn(command, [theirs for _, theirs in pairs], env)
        self.spare = [(ours, theirs.fileno()) for ours, theirs in pairs]
        for _, theirs in pairs:
            theirs.close()

    def attach(self):
        return Egress(self, *self.spare.pop())

    def link(self):
        return Link(self.attach())

    def totals(self):
        return send_command(self.process, "totals")["records"]

    def downloads(self, *added):
        return send_command(self.process, f"downloads {','.join(added)}")

    @property
    def pid(self):
        children = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return int("".join(path.read_text() for path in children))

    def peak_memory(self):
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) << 10

    def kill(self):
        self.killed = True
        os.kill(self.pid, signal.SIGKILL)

    def close(self):
        """Asking for the totals brings to light a gate that crashed after the last request."""
        _, log = self.process.communicate("totals\n", timeout=PATIENCE)
        assert self.process.returncode == 0, log
        assert self.killed or not log, log


class Egress:
    """The guest's end of one VM's stream, and its greeting."""

    def __init__(self, gate, ours, number):
        self.gate, self.socket, self.number = gate, ours, number
        self.greeting = bytes.fromhex(send_command(gate.process, f"attach {number}"))
        self.mark, pem_length, _ = struct.unpack_from("=16s2I", self.greeting)
        self.pem = self.greeting[24:][:pem_length].decode()
        self.java_store = self.greeting[24 + pem_length :]

    def take(self):
        return send_command(self.gate.process, f"take {self.number}")["records"]

    def set_learned(self, access):
        """`access` is closed, recorded, open or recording."""
        send_command(self.gate.process, f"{access} {self.number}")

    def detach(self):
        send_command(self.gate.process, f"detach {self.number}")


class Link:
    """A guest that can ask for any destination, in any bytes."""

    def __init__(self, egress):
        self.egress = egress
        self.take = egress.take
        self.context = ssl.create_default_context(cadata=egress.pem)
        self.context.verify_flags |= ssl.VERIFY_X509_STRICT
        self.changed = threading.Condition()
        self.sending = threading.Lock()
        self.streams = {}
        self.credit = {}
        self.send(egress.mark)
        threading.Thread(target=self.read_frames, daemon=True).start()

    def send(self, data):
        with self.sending, contextlib.suppress(OSError):
            self.egress.socket.sendall(data)

    def read_frames(self):
        with self.egress.socket.makefile("rb") as source, contextlib.suppress(OSError):
            assert source.read(16) in (self.egress.mark, b"")
            while header := source.read(8):
                stream, word = struct.unpack(">II", header)
                kind, size = word >> 24, word & 0xFFFFFF
                self.handle_frame(stream, kind, size, source.read(size) if kind == DATA else b"")
        for stream in list(self.streams):
            self.handle_frame(stream, RESET, 0, b"")

    def handle_frame(self, stream, kind, size, payload):
        with contextlib.suppress(OSError):
            if kind == DATA:
                self.streams[stream].sendall(payload)
                self.send(frame(stream, CREDIT, size=size))
                return
            with self.changed:
                self.credit[stream] += size if kind in (CREDIT, END) else 1 << 40
                self.changed.notify_all()
            if kind != CREDIT:
                self.streams[stream].shutdown(socket.SHUT_WR)

    def write_frames(self, stream):
        with contextlib.suppress(OSError):
            while data := self.streams[stream].recv(16384):
                with self.changed:
                    self.changed.wait_for(lambda: self.credit[stream] >= len(data))
                    self.credit[stream] -= len(data)
                self.send(frame(stream, DATA, data))
        self.send(frame(stream, END))

    def open(self, host, port):
        ours, theirs = socket.socketpair()
        theirs.settimeout(PATIENCE)
        stream = len(self.streams) + 1
        self.streams[stream], self.credit[stream] = ours, WINDOW_UP
        name = host.encode() if isinstance(host, str) else host
        self.send(frame(stream, OPEN, struct.pack(">H", port) + name))
        threading.Thread(target=self.write_frames, args=(stream,), daemon=True).start()
        return theirs

    def open_tls(self, host, port=443, server_name=None):
        return self.context.wrap_socket(self.open(host, port), server_hostname=server_name or host)

    def get(self, host, path="/", tls=True, port=None, headers=None, **options):
        connection = self.open_tls(host, port or 443) if tls else self.open(host, port or 80)
        with connection:
            named = {"Host": f"[{host}]" if ":" in host else host}
            return ask(connection, path, named | (headers or {}), **options)


def ask(connection, path="/", headers=None, method="GET", body=None):
    sized = {} if body is None else {"Content-Length": len(body)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in (sized | (headers or {})).items())
    connection.sendall(f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode("latin-1") + (body or b""))
    return read_reply(connection, method)


def read_reply(connection, method="GET"):
    reply = http.client.HTTPResponse(connection, method=method)
    reply.begin()
    reply.body = reply.read()
    reply.verdict = reply.headers["x-deny-reason"] or reply.status
    assert (reply.status == 403) >= ("x-deny-reason" in reply.headers)
    return reply


class Guest:
    """The guest's real resolver and relay, in namespaces of their own on this machine."""

    def __init__(self, folder, *egresses):
        self.ca = folder / "run-ca.pem"
        self.ca.write_text(egresses[0].pem)
        resolver = folder / "guest-resolv.conf"
        resolver.write_text("nameserver 198.18.0.1\n")
        script = 'mount --bind "$0" /etc/resolv.conf && exec "$1" guest'
        command = ["unshare", "--net", "--mount", "sh", "-c", script, resolver, DRIVER]
        self.process = spawn(command, [egress.socket for egress in egresses])
        self.attach(egresses[0])

    def attach(self, egress):
        send_command(self.process, f"{egress.socket.fileno()} {egress.greeting.hex()}")

    def start(self, *command, **options):
        enter = ["nsenter", "--target", str(self.process.pid), "--net", "--mount", "--root"]
        trust = {"SSL_CERT_FILE": self.ca, "CURL_CA_BUNDLE": self.ca}
        return subprocess.Popen([*enter, *command], env=environment(trust), **options)

    def run(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return process.communicate(timeout=PATIENCE)[0]

    def close(self):
        _, log = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, log
