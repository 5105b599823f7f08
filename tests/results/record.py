"""record.py [TOOL]...: runs real test tools and writes what they print into recorded/.

The tools must be on PATH, with tape and jest-junit on NODE_PATH. NODE20 is the path of Node 20,
whose output differs from that of later versions.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from projects import PROJECTS

RECORDED = Path(__file__).parent / "recorded"
# Whether `old` fails, whether `fresh` does, and what else goes wrong.
SCENARIOS = {
    "pass": (False, False, ""),
    "old": (True, False, ""),
    "both": (True, True, ""),
    "broken": (True, False, "BROKEN"),
    "crash": (True, False, "CRASH"),
}


def scrub(text, folder):
    """Removes what belongs to the recording machine."""
    text = text.replace(folder, "/work/repo")
    text = re.sub(r"<properties>.*?</properties>", "<properties/>", text, flags=re.DOTALL)
    text = re.sub(r"https?://[\w.:@-]+", "https://example.com", text)
    text = re.sub(r"(?:\.\./)+[\w./-]*?/(?=node_modules/|site-packages/)", "", text)
    text = re.sub(r"(?m)^(System information|>>> |npm warn ).*", r"\1...", text)
    text = re.sub(r"(?<![\w.])/(?:root|home|tmp|opt)/[\w./@+-]*/", "/tools/", text)
    return re.sub(rf'hostname="{re.escape(socket.gethostname())}"', 'hostname="host"', text)


def run(project, scenario, command, results=None):
    """Gives the command's output, or the files that `results` matches."""
    old, fresh, trouble = SCENARIOS[scenario]
    values = {"OLD": str(1 + old), "FRESH": str(1 + fresh), "BROKEN": "", "CRASH": ""}
    if trouble:
        values[trouble] = project.crash if trouble == "CRASH" else ") not code ("
    with tempfile.TemporaryDirectory() as folder:
        for name, text in project.files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], text))
        environment = os.environ | {"LC_ALL": "C.UTF-8", "CI": "true"}
        output = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
        ).stdout.decode()
        texts = (
            [path.read_text() for path in sorted(Path(folder).glob(results))]
            if results
            else [output]
        )
        return [scrub(text, folder) for text in texts]


def record(tool):
    project = PROJECTS[tool]
    folder = RECORDED / tool
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        path.unlink()
    for scenario in SCENARIOS:
        commands = project.commands | (project.extra if scenario == "both" else {})
        for name, command in commands.items():
            (folder / f"{scenario}.{name}.txt").write_text(run(project, scenario, command)[0])
        if project.junit and scenario in ("both", "broken"):
            for number, text in enumerate(run(project, scenario, *project.junit)):
                (folder / f"{scenario}.{number}.xml").write_text(text)


if __name__ == "__main__":
    for name in sys.argv[1:] or PROJECTS:
        print(name, flush=True)
        record(name)
