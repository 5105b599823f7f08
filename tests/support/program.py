"""Runs the real binary, in an environment that holds only what the test gave it."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GLOVEBOX_BUILD", ROOT / "build"))
GLOVEBOX = BUILD / "glovebox"
INHERITED = ("PATH", "HOME", "XDG_CACHE_HOME", "GLOVEBOX_CACHE", "ASAN_OPTIONS", "LSAN_OPTIONS")
ON_ARM = os.uname().machine == "aarch64"
SANITIZER_REPORTS = ("Sanitizer", "runtime error:")


def cache_folder():
    xdg = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("GLOVEBOX_CACHE") or xdg / "glovebox")


def environment(extra=None):
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    leaks = f"suppressions={ROOT}/tests/support/leaks.supp:print_suppressions=0"
    inherited.setdefault("LSAN_OPTIONS", leaks)
    return inherited | {name: str(value) for name, value in (extra or {}).items()}


class Result:
    def __init__(self, code, stdout, stderr):
        self.code = code
        self.stdout = stdout.decode(errors="replace")
        self.stderr = stderr.decode(errors="replace")
        assert not any(report in self.stderr for report in SANITIZER_REPORTS), self.stderr

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)

    def __repr__(self):
        return f"exit {self.code}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"


def start(*arguments, env=None, prefix=(), program=None, **options):
    """`prefix` is a command to run it under; other options go to Popen."""
    return subprocess.Popen(
        [*prefix, program or GLOVEBOX, *map(str, arguments)],
        env=environment(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **options,
    )


def finish(process, timeout=300):
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        raise AssertionError(f"still running after {timeout} s: {process.communicate()}") from None
    return Result(process.returncode, stdout, stderr)


def glovebox(*arguments, timeout=300, **options):
    return finish(start(*arguments, **options), timeout)
