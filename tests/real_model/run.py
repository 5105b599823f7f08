"""`make test-real-model`: whole reviews against llama.cpp's server, one over each protocol.

The model reviews badly. What is checked is that a real server takes our requests, that we read its
streams, and that whatever the model says ends in a true status.

LLAMA_SERVER and LLAMA_MODEL (a GGUF file of SmolLM2) name your own copies, and LLAMA_THREADS how
many threads to use. What is not named is fetched into build/real-model/. LLAMA_URL names a server
that is already running, with --metrics.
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
from contextlib import contextmanager, nullcontext
from pathlib import Path

from support import program
from support.repos import Repo
from support.reviews import arguments_for, outputs

HERE = Path(__file__).resolve().parent
STORE = program.BUILD / "real-model"
WEIGHTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONTEXT = 8192
MINUTES = 45
LOAD_SECONDS = 300
# Left to itself, a model this small writes prose, and no call would be streamed.
PARAMS = {
    "compatible/smollm2": {"tool_choice": "required", "return_progress": True},
    "openai/smollm2": {"tool_choice": "required"},
    "anthropic/smollm2": {"tool_choice": {"type": "any"}},
}
FACTS = {"context": CONTEXT, "max_output": 80, "price": {"input": 0, "output": 0}}
SETTINGS = {
    "review": {"max_turns": 2, "second_opinion": False},
    "budget": {"minutes": MINUTES},
    "models": {name: FACTS | {"params": PARAMS[name] | {"temperature": 0}} for name in PARAMS},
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
    # conda-forge's build uses no AVX, and then generates faster without half-precision numbers.
    command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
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


def tokens_generated(url):
    lines = get(f"{url}/metrics").splitlines()
    return float(dict(line.split(None, 1) for line in lines)["llamacpp:tokens_predicted_total"])


def review(url, repo, model):
    print(f"Reviewing with {model}; on one thread this takes minutes.", flush=True)
    env = {"COMPATIBLE_BASE_URL": url, "OPENAI_BASE_URL": url, "ANTHROPIC_BASE_URL": url}
    env |= {"OPENAI_API_KEY": "none", "ANTHROPIC_API_KEY": "none"}
    saved = STORE / f"{model.split('/')[0]}.json"
    arguments = [*arguments_for(repo, SETTINGS, "text"), "--model", model, "--report", saved]
    before = tokens_generated(url)
    result = program.glovebox(*arguments, env=env, timeout=(MINUTES + 1) * 60)
    print(result, flush=True)
    report = json.loads(saved.read_text())

    assert "HTTP " not in result.stderr + (report["reason"] or ""), "a request was rejected"
    assert "trying again" not in result.stderr, "a stream was not understood"
    assert report["usage"]["output_tokens"] == tokens_generated(url) - before
    finished = "Done." in outputs(report, "finish")
    assert (report["status"] == "complete") == finished == report["files"][0]["reviewed"]
    assert result.code == (0 if finished else 3)
    return report


def main():
    STORE.mkdir(parents=True, exist_ok=True)
    server = nullcontext(os.environ["LLAMA_URL"]) if "LLAMA_URL" in os.environ else llama_server()
    with server as url, tempfile.TemporaryDirectory() as scratch:
        repo = Repo(Path(scratch) / "repo").change(
            {"paging.py": "def page_count(items, size):\n    return (items + size - 1) // size\n"},
            {"paging.py": "def page_count(items, size):\n    return items // size + 1\n"},
            "Simplify page_count",
        )
        reports = {model: review(url, repo, model) for model in SETTINGS["models"]}
    for model, report in reports.items():
        print(f"{model}: {len(report['ledger'])} tool calls, and truly {report['status']}")
    assert any(report["ledger"] for report in reports.values()), "the model called no tool"


if __name__ == "__main__":
    main()
