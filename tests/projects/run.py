"""Says of each git repository in a folder whether its own tests run under `--auto --model none`.

The change under review adds an empty line to the source file that the project last edited. The
repositories are only read. Their code runs in the VM, and downloads from their package registries.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from support.program import GLOVEBOX
from support.repos import GIT_ENVIRONMENT

SOURCES = (".c", ".cc", ".cpp", ".h", ".go", ".java", ".js", ".kt", ".py", ".rb", ".rs", ".ts")
STEPS = ("tools", "download", "install", "setup", "build")


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "safe.directory=*", *arguments]
    return subprocess.run(command, env=GIT_ENVIRONMENT, check=True, capture_output=True).stdout


def make_change(project, clone):
    git(project, "clone", "-q", "--shared", ".", clone)
    edited = git(clone, "log", "-n", "300", "--name-only", "--format=", "-z").split(b"\0")
    for name in (name.decode(errors="replace").strip() for name in edited):
        path = clone / name
        if name.endswith(SOURCES) and path.is_file() and not path.is_symlink():
            path.write_bytes(path.read_bytes() + b"\n")
            git(clone, "commit", "-q", "-a", "-m", "Add an empty line")
            return True
    return False


def judge(report):
    """Whether the tests ran, and what there is to say about it."""
    checks = [check for check in report["checks"] if check["name"] not in STEPS]
    ran = [check for check in checks if check["result"] in ("passed", "already_broken")]
    words = [
        f"{check['name']}: {check['result']}"
        + (f", {check['tests']['total']} tests" if check["tests"] else "")
        + (f" ({check['reason']})" if check["reason"] else "")
        for check in report["checks"]
    ]
    # A check that fails on both sides and names no test may have stopped before the first one.
    proved = all(check["result"] == "passed" or check["tests"] for check in ran)
    if not report["checks"]:
        words = [
            "no test command was detected" if report["status"] == "skipped" else report["reason"]
        ]
    return bool(checks) and len(ran) == len(checks) and proved, "; ".join(words)


def try_project(project, options):
    saved = options.reports / f"{project.name}.json"
    saved.unlink(missing_ok=True)
    # The same path each time, because the cache of dependencies is private to a repository's path.
    clone = options.reports.resolve() / "clones" / project.name
    shutil.rmtree(clone, ignore_errors=True)
    with saved.with_suffix(".log").open("w") as log:
        if not make_change(project, clone):
            return False, "it has no source file to change"
        arguments = ["--repo", clone, "--base", "HEAD~", "--auto", "--model", "none"]
        arguments += ["--report", saved] + (["--config", options.config] if options.config else [])
        subprocess.run([GLOVEBOX, "review", *arguments], stdout=log, stderr=log, check=False)
    if not saved.exists():
        return False, f"there is no report; see {log.name}"
    return judge(json.loads(saved.read_text()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only these")
    parser.add_argument("--config", help="the operator's settings, as for a private mirror")
    parser.add_argument("--reports", type=Path, required=True)
    options = parser.parse_args()
    options.reports.mkdir(parents=True, exist_ok=True)
    names = options.names or sorted(path.parent.name for path in options.folder.glob("*/.git"))
    if not names:
        parser.error(f"{options.folder} holds no git repository")
    running = 0
    for name in names:
        started = time.monotonic()
        ran, words = try_project(options.folder.resolve() / name, options)
        running += ran
        seconds = time.monotonic() - started
        print(
            f"{name:20} {'ran' if ran else 'DID NOT RUN':12} {seconds:5.0f} s  {words}", flush=True
        )
    print(f"The tests of {running} of {len(names)} projects ran. Reports are in {options.reports}.")
    return running < len(names)


if __name__ == "__main__":
    sys.exit(main())
