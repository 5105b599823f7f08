"""Overhead beside Alibaba's open-code-review, with models that answer at once.

The peer and a git that is new enough for it are installed outside the project. Both tools then run
in a network namespace that has only loopback.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from servers.models import ModelServer, call, script
from support.island import on_island, run_on_island
from support.program import GLOVEBOX, environment
from support.repos import Repo

PEER_PACKAGE = "@alibaba-group/ocr-linux-x64@1.12.4"
TOOLS = Path(tempfile.gettempdir()) / f"glovebox-bench-{os.getuid()}"
PEER = TOOLS / "node_modules/@alibaba-group/ocr-linux-x64/bin/opencodereview"
ROUNDS = 5
MIB = 2**20
FORKED_WITHOUT_EXEC = 0x40


def install_peer():
    TOOLS.mkdir(mode=0o700, exist_ok=True)
    assert TOOLS.stat().st_uid == os.getuid(), f"{TOOLS} is someone else's"
    if not PEER.exists():
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", TOOLS]
        subprocess.run([*command, PEER_PACKAGE], check=True)
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (2, 41) and not (TOOLS / "git").exists():
        assert shutil.which("micromamba"), "the peer needs git 2.41: install it, or micromamba"
        command = ["micromamba", "create", "-q", "-y", "-p", TOOLS / "git", "-c", "conda-forge"]
        subprocess.run([*command, "git"], check=True)


def source(number, changed):
    lines = [f"    total += weigh(items[{line}], {number * 131 + line})" for line in range(60)]
    if changed:
        lines[20:40:2] = [line.replace("+=", "-=") for line in lines[20:40:2]]
    return f"def total_{number}(items, total):\n" + "\n".join(lines) + "\n    return total\n"


def make_repository(folder, changed, total):
    """Each changed file has ten lines replaced."""
    repo = Repo(folder / f"repo-{changed}-{total}")
    stream = []
    for branch, numbers in (("main", range(total)), ("change", range(0, total, total // changed))):
        stream.append(
            f"commit refs/heads/{branch}\ncommitter T <t@example.com> 1 +0000\ndata 1\nx\n"
        )
        stream.append("from refs/heads/main\n" * (branch == "change"))
        for number in numbers:
            text = source(number, branch == "change")
            stream.append(f"M 644 inline pkg{number // 100}/m{number}.py\ndata {len(text)}\n{text}")
    repo.git("fast-import", "--quiet", stdin="".join(stream).encode())
    return repo


class PeerModel(BaseHTTPRequestHandler):
    """The shortest conversation that the peer accepts."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        self.server.sizes.append(len(data))
        system, user = (json.dumps(item["content"]) for item in json.loads(data)["messages"][:2])
        message = {"role": "assistant", "content": "Summary: ok\n\nIssues\n(none)"}
        if "file grouping" in system[:400]:
            files = sorted({int(index) for index in re.findall(r"\[(\d+)\]", user)})
            groups = [
                {"label": f"g{at}", "files": files[at : at + 10]} for at in range(0, len(files), 10)
            ]
            message["content"] = json.dumps(groups)
        elif "task planning" not in system[:400]:
            done = {"name": "task_done", "arguments": '{"state":"DONE"}'}
            message |= {
                "content": None,
                "tool_calls": [{"id": "1", "type": "function", "function": done}],
            }
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def family(pid):
    yield pid
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in task.read_text().split():
            yield from family(child)


def memory_now(root):
    """Resident bytes of the VMMs, and of all the other processes."""
    sums = {True: 0, False: 0}
    for pid in family(root):
        fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)
        numbers = fields[1].split()
        # Between fork and exec, a child shows its parent's pages.
        if not int(numbers[6]) & FORKED_WITHOUT_EXEC:
            sums["qemu" in fields[0]] += int(numbers[21]) * os.sysconf("SC_PAGE_SIZE")
    return sums[True], sums[False]


def run(command, watch_memory, **options):
    """Seconds, the peaks of the VMMs' and the other memory, and the output."""
    vm_peak = host_peak = 0
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=log, **options)
        while watch_memory and process.poll() is None:
            try:
                vm, host = memory_now(process.pid)
            except OSError:
                continue
            vm_peak, host_peak = max(vm_peak, vm), max(host_peak, host)
            time.sleep(0.002)
        code = process.wait()
        seconds = time.perf_counter() - start
        out.seek(0), log.seek(0)
        assert code == 0, log.read()
        return seconds, vm_peak, host_peak, json.load(out)


def run_glovebox(repo, watch_memory, responder=None):
    with ModelServer(responder or script(), "compatible", "bench") as server:
        config = repo.path.parent / "config.yml"
        config.write_text("models: {compatible/bench: {context: 128000}}")
        command = [GLOVEBOX, "review", "--repo", repo.path, "--base", "main", "--head", "change"]
        command += ["--model", server.model, "--config", config, "--format", "json"]
        *figures, report = run(command, watch_memory, env=environment(server.env))
    assert report["status"] == "complete" and all(item["reviewed"] for item in report["files"])
    return *figures, sum(request.size for request in server.requests)


def run_with_commands(repo, watch_memory):
    return run_glovebox(repo, watch_memory, script(call("run", command="true")))


def run_peer(repo, watch_memory):
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), PeerModel) as server,
        tempfile.TemporaryDirectory() as home,
    ):
        server.sizes = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        variables = {
            "PATH": f"{TOOLS}/git/bin:{os.environ['PATH']}",
            "HOME": home,
            "OCR_NO_UPDATE": "1",
            "OCR_USE_ANTHROPIC": "false",
            "OCR_LLM_URL": f"http://127.0.0.1:{server.server_port}/v1/chat/completions",
            "OCR_LLM_TOKEN": "stand-in",
            "OCR_LLM_MODEL": "bench",
        }
        command = [PEER, "review", "--from", "main", "--to", "change", "-f", "json"]
        *figures, _ = run(command, watch_memory, cwd=repo.path, env=variables)
        server.shutdown()
    assert len(server.sizes) >= 3
    return *figures, sum(server.sizes)


@dataclass
class Figures:
    seconds: float
    memory: float
    vm_memory: float
    sent: int


def measure(tool, repo, label, rounds=ROUNDS):
    """Watching memory takes a core, so time is measured in runs of its own."""
    _, vm_memory, memory, sent = max(
        (tool(repo, True) for _ in range(min(rounds, 3))), key=lambda row: row[2]
    )
    seconds = statistics.median(tool(repo, False)[0] for _ in range(rounds))
    mebibytes = f"{memory / MIB:5.0f} MiB (VM {vm_memory / MIB:3.0f})"
    print(f"{label:34} {seconds:6.2f} s {mebibytes} {sent:11,} bytes sent")
    return Figures(seconds, memory, vm_memory, sent)


def seconds_to_first_result(repo):
    arrivals = []

    def note_arrival(request):
        arrivals.append(time.perf_counter())
        assert request.results[0].startswith("exit code 0")
        return call("finish", summary="Done.")

    start = time.perf_counter()
    run_glovebox(repo, False, script(call("run", command="head -1 pkg0/m0.py"), note_arrival))
    return arrivals[0] - start


def compare(folder):
    ours, peer, repos = {}, {}, {}
    for changed, total in ((10, 1000), (100, 10000), (1000, 10000)):
        repo = repos[changed] = make_repository(folder, changed, total)
        repo.git("checkout", "-q", "change")
        ours[changed] = measure(run_glovebox, repo, f"glovebox, {changed} of {total} files")
        peer[changed] = measure(run_peer, repo, f"peer, {changed} of {total} files")
    # Above, a review can end before its VM is up.
    measure(run_with_commands, repos[1000], "glovebox, 1000, a command a batch", rounds=1)
    diff_bytes = len(repos[1000].git("diff", "main", "change"))
    targets = [
        ("1,000 files: time / the peer's", ours[1000].seconds / peer[1000].seconds, 0.1),
        ("1,000 files: memory / the peer's", ours[1000].memory / peer[1000].memory, 0.6),
        ("1,000 files: bytes sent / the diff", ours[1000].sent / diff_bytes, 2.5),
        ("10 files: time / the peer's", ours[10].seconds / peer[10].seconds, 1),
        ("1,000 files / 100 files: time", ours[1000].seconds / ours[100].seconds, 12),
        ("1,000 files / 100 files: memory", ours[1000].memory / ours[100].memory, 12),
    ]
    for name, ratio, most in targets:
        print(f"{name:36} {ratio:5.2f}  (at most {most:.2f}){'' if ratio <= most else '  MISSED'}")
    for total, repo in (
        (1000, repos[10]),
        (10000, repos[100]),
        (100000, make_repository(folder, 10, 100000)),
    ):
        print(f"first tool result, {total:,} files: {seconds_to_first_result(repo):.1f} s")
    return all(ratio <= most for _, ratio, most in targets)


if __name__ == "__main__":
    if not on_island():
        install_peer()
        sys.exit(run_on_island("-u", __file__).returncode)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if compare(Path(scratch)) else 1)
