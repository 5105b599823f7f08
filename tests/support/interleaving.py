"""Runs of the real binary whose API calls reach the GitHub stand-in in a chosen order."""

import base64
import queue
import threading

from servers.github import TOKEN

WAIT_SECONDS = 120


class Run:
    """It stops before each API call, until `advance` lets that one through."""

    def __init__(self, name):
        self.name = name
        self.arrivals = queue.Queue()
        self.turns = threading.Semaphore(0)
        self.waiting = None  # "METHOD path" of its next call, or None once it has ended

    def start(self, step, arguments, env):
        self.step = step.start(*arguments, env=env | {"GITHUB_TOKEN": TOKEN + self.name})
        threading.Thread(target=self.watch, daemon=True).start()
        self.waiting = self.arrivals.get(timeout=WAIT_SECONDS)

    def watch(self):
        try:
            self.step.finish()
        finally:
            self.arrivals.put(None)

    @property
    def is_writing(self):
        method, path = self.waiting.split()
        return method != "GET" and not path.endswith("/graphql")

    def advance(self):
        self.turns.release()
        self.waiting = self.arrivals.get(timeout=WAIT_SECONDS)

    def advance_to(self, call):
        while call not in self.waiting:
            self.advance()

    def finish(self):
        while self.waiting:
            self.advance()
        return self.step


class Interleaving:
    """Each run has a token of its own, by which the stand-in tells whose call it has."""

    def __init__(self, hub):
        self.hub = hub
        self.runs = {}
        self.trace = []
        self.serve_api, self.serve_git = hub.serve_api, hub.serve_git
        hub.serve_api, hub.serve_git = self.hold_api, self.pass_git

    def start(self, name, step, *arguments, env=None):
        self.runs[name] = run = Run(name)
        run.start(step, arguments, self.hub.env | (env or {}))
        return run

    def hold_api(self, method, url, headers, data):
        run = self.runs.get(headers["authorization"].removeprefix(f"Bearer {TOKEN}"))
        if run:
            call = f"{method} {url.path}"
            run.arrivals.put(call)
            assert run.turns.acquire(timeout=WAIT_SECONDS)
            self.trace.append(f"{run.name}: {call}")
            headers.replace_header("authorization", f"Bearer {TOKEN}")
        return self.serve_api(method, url, headers, data)

    def pass_git(self, method, url, headers, data):
        if "authorization" in headers:
            credentials = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
            headers.replace_header("authorization", f"Basic {credentials}")
        return self.serve_git(method, url, headers, data)

    def shuffle(self, random, *runs):
        """Ends the runs. Any order can occur, but most often one waits at a write for a while."""
        while live := [run for run in runs if run.waiting]:
            run = random.choice(live)
            for _ in range(random.choice([1, 1, 2, 4, 8, 100])):
                run.advance()
                if not run.waiting or (run.is_writing and random.random() < 0.3):
                    break
