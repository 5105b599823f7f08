"""Reviews the sample change twice: with the checks alone, then with a model."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from servers.models import ModelServer, call, script
from support.repos import Repo

SAMPLE = Path(__file__).parent / "sample"
TITLE = "Accept days, and counts in hexadecimal"
FAULTY_LINE = "        long count = strtol(at, &at, 0);"
REPRODUCER = """got=$(./duration 010m)
[ "$got" = 600 ] || { echo "010m gave $got seconds, not 600"; exit 1; }"""

SCRIPTED_MODEL = script(
    ["Base 0 also means octal.", call("run", command="./duration 010m; ./duration 01h08m")],
    call("run", command="./duration 010m; ./duration 01h08m", side="base"),
    call(
        "report_finding",
        path="duration.c",
        quote=FAULTY_LINE,
        severity="high",
        title="Zero-padded counts are read as octal",
        body="With base 0, `strtol` takes a leading zero for octal. So `010m` silently becomes "
        "eight minutes, and `01h08m`, the form that the README shows, is rejected.",
        suggestion="        long count = strtol(at, &at, at[0] == '0' && at[1] == 'x' ? 16 : 10);",
        reproducer=REPRODUCER,
        expect="gave 480",
    ),
    call("finish", summary="Adds days and hexadecimal counts. I ran padded counts on both sides."),
)


def files_of(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def review(build: Path, heading: str, arguments: list[str], variables: dict[str, str]) -> None:
    command = ["review", "--repo", str(build / "demo"), "--base", "main", "--head", "change"]
    print(f"\n== {heading}\n$ glovebox {' '.join(command + arguments)}\n", flush=True)
    done = subprocess.run([build / "glovebox", *command, *arguments], env=os.environ | variables)
    if done.returncode:
        sys.exit(done.returncode)


def main(build: Path) -> None:
    shutil.rmtree(build / "demo", ignore_errors=True)
    Repo(build / "demo").change(files_of(SAMPLE / "base"), files_of(SAMPLE / "head"), TITLE)
    review(build, "With no model and no key: the project's own checks", ["--model", "none"], {})

    report = ["--report", str(build / "demo.json")]
    if os.environ.get("MODEL"):
        review(build, "With your model", ["--model", os.environ["MODEL"], *report], {})
    elif os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("OPENAI_API_KEY"):
        review(build, "With the model of your key", report, {})
    else:
        heading = (
            "With a SCRIPTED model, as no key is set: its words are canned, its tool calls run"
        )
        with ModelServer(SCRIPTED_MODEL, "compatible", "scripted-demo") as server:
            variables = server.env | {"no_proxy": "127.0.0.1"}
            review(build, heading, ["--model", server.model, *report], variables)
    print(f"\nTo see the proof again: {build}/glovebox replay {report[1]} --repo {build}/demo")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
