"""A whole review against llama.cpp's server, with a small model. `make test-real-model` runs it.

The model reviews badly. What is checked is that a real server takes our requests, that we read its
streams, and that whatever the model says ends in a true status.

LLAMA_SERVER and LLAMA_MODEL (a GGUF file of SmolLM2) name your own copies, and LLAMA_THREADS how
many threads to use. What is not named is fetched into build/real-model/.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from support import program
from support.repos import Repo

HERE = Path(__file__).resolve().parent
STORE = program.BUILD / "real-model"
WEIGHTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL = "compatible/smollm2"
CONTEXT = 8192
MINUTES = 45
LOAD_SECONDS = 300
SETTINGS = {
    "review": {"max_turns": 4, "second_opinion": False},
    "budget": {"minutes": MINUTES},
    "models": {
        MODEL: {
            "context": CONTEXT,
            "max_output": 250,
            "price": {"input": 0, "output": 0},
            "params": {"temperature": 0, "return_progress": True},
        }
    },
}


def run(*command):
    print("+", *command, flush=True)
    subprocess.run(command, check=True)


def find_server():
    fetched = STORE / "llama.cpp/bin/llama-server"
    found = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    if not found and not fetched.exists():
        if not shutil.which("micromamba"):
            sys.exit("Install llama.cpp or micromamba, or set LLAMA_SERVER to a llama-server.")
        run(
            "micromamba",
            "create",
            "-qy",
            "-p",
            fetched.parents[1],
            "-cconda-forge",
            "llama.cpp=*=cpu*",
        )
    return found or fetched


def find_weights():
    weights = Path(os.environ.get("LLAMA_MODEL") or STORE / "smollm2.gguf")
    if not weights.exists() and "LLAMA_MODEL" not in os.environ:
        python = STORE / "python/bin/python"
        run(sys.executable, "-m", "venv", STORE / "python")
        run(python, "-m", "pip", "install", "-q", "gguf", "huggingface_hub", "numpy")
        run(python, HERE / "convert.py", WEIGHTS, weights.with_suffix(".part"))
        weights.with_suffix(".part").rename(weights)
    return weights


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url, timeout=60
    ) as reply:
        return reply.read().decode()


def wait_until_loaded(server, url):
    deadline = time.monotonic() + LOAD_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return get(f"{url}/health")
        except OSError:
            time.sleep(1)
    sys.exit(f"llama-server did not start; see {STORE / 'server.log'}")


@contextmanager
def llama_server():
    command = [find_server(), "--model", find_weights(), "--ctx-size", CONTEXT, "--parallel", 1]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", port, "--metrics", "--batch-size", 512]
    command += ["--threads", os.environ.get("LLAMA_THREADS", 1)]
    command += ["--jinja", "--chat-template-file", HERE / "smollm2.jinja"]
    with (
        open(STORE / "server.log", "w") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as server,
    ):
        try:
            wait_until_loaded(server, f"http://127.0.0.1:{port}")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def review(url, scratch):
    repo = Repo(scratch / "repo").change(
        {"paging.py": "def page_count(items, size):\n    return (items + size - 1) // size\n"},
        {"paging.py": "def page_count(items, size):\n    return items // size + 1\n"},
        "Simplify page_count",
    )
    (scratch / "settings.yml").write_text(json.dumps(SETTINGS))
    return program.glovebox(
        *("review", "--repo", repo.path, "--base", "main", "--head", "change", "--model", MODEL),
        *("--config", scratch / "settings.yml", "--report", STORE / "report.json"),
        env={"COMPATIBLE_BASE_URL": f"{url}/v1"},
        timeout=(MINUTES + 1) * 60,
    )


def main():
    STORE.mkdir(parents=True, exist_ok=True)
    with llama_server() as url, tempfile.TemporaryDirectory() as scratch:
        print("Reviewing; with one thread this takes minutes.", flush=True)
        result = review(url, Path(scratch))
        metrics = dict(
            line.split() for line in get(f"{url}/metrics").splitlines() if line[0] != "#"
        )
    print(result)
    report = json.loads((STORE / "report.json").read_text())

    assert "HTTP " not in result.stderr + (report["reason"] or ""), "a request was rejected"
    assert report["ledger"], "no tool call was read from the streams"
    if "trying again" not in result.stderr:
        assert report["usage"]["output_tokens"] == float(metrics["llamacpp:tokens_predicted_total"])
    finished = any(e["tool"] == "finish" and e["output"] == "Done." for e in report["ledger"])
    assert (report["status"] == "complete") == finished == report["files"][0]["reviewed"]
    assert result.code == (0 if finished else 3)
    print(f"Passed: the requests were accepted, and the status `{report['status']}` is true.")


if __name__ == "__main__":
    main()
