"""The scripts that measure lines in a VM, with this machine's own Python, Node and GCC."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "runner/workbench/measure"
# In these sources, a line that must count as run ends with +, and one that must not with -.
PYTHON = '''\
"""Words."""
import os, sys  # +
from typing import TYPE_CHECKING  # +
if TYPE_CHECKING:
    import json
def stub(): ...  # +
def used(x):  # +
    """Words."""
    if x < 0:  # +
        raise ValueError(  # -
            "negative")  # -
    return max(  # +
        x, 1)  # +
def killed():  # +
    os.kill(os.getpid(), 9)  # +
def unused():  # +
    return 1  # -
'''
PYTHON_TEST = """\
import subprocess, sys, a
a.used(1)
subprocess.run([sys.executable, "-c", "import a; a.killed()"], env={})
"""
NODE = """\
// Words.
function used(x) {
  if (x < 0) { // +
    throw new Error('negative'); // -
  }
  return x * 2; // +
}
function unused() {
  return 1; // -
}
module.exports = { used }; // +
"""
NODE_TEST = "require('node:test')('x', () => { require('./a.js').used(1); })"
# A compiler's output, in which lines 1 and 2 come from lines 6 and 9 of a.js.
COMPILED = "globalThis.x = 1;\nglobalThis.y = () => { return 1; };\n//# sourceMappingURL=out.js.map"
MAP = '{"version": 3, "sources": ["../a.js"], "names": [], "mappings": "AAKA;A,uBAGA"}'
C = """\
int used(int x) { // +
    if (x < 0) // +
        return -1; // -
    return 0; // +
}
"""
MAKEFILE = "all: t\nt: a.o t.o\n\tcc -o t a.o t.o\n%.o: %.c\n\tcc -O2 -c $<\n"


def marked(source):
    ends = {number: line[-2:] for number, line in enumerate(source.splitlines(), 1)}
    return {number: end == " +" for number, end in ends.items() if end in (" +", " -")}


def measure(folder, method, files, command, before=":"):
    """Whether each line of the first file ran, or else why that is not known."""
    lines = shutil.copytree(SCRIPTS, folder / "lines")
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    (lines / "paths").write_text(f"{folder / next(iter(files))}\n")

    def run(script):
        whole = f"lines={lines}; VIRTUAL_ENV={folder}/venv; . $lines/measure.sh; {script}"
        return subprocess.run(["sh", "-c", whole], cwd=folder, text=True, capture_output=True)

    assert run(before).returncode == 0
    for _ in range(2):
        check = run(f"start_{method}; {command}")
        assert check.returncode == 0, check
        finish = run(f": >$lines/report; finish_{method}")
        if finish.returncode != 3:
            break
        (lines / "separate").touch()
    if finish.returncode:
        return finish.stdout
    counts = [line[3:].split(",") for line in (lines / "report").open() if line[:3] == "DA:"]
    return {int(line): [line, "1\n"] in counts for line, _ in counts}


@pytest.mark.parametrize("copy", ["", "mkdir copy; cp *.py copy; cd copy;"])
def test_python_with_a_child_that_is_killed(tmp_path, copy):
    files = {"a.py": PYTHON, "t.py": PYTHON_TEST}
    venv = f"{sys.executable} -m venv --without-pip venv"
    command = f"{copy} $VIRTUAL_ENV/bin/python t.py"
    assert measure(tmp_path, "python", files, command, venv) == marked(PYTHON)


@pytest.mark.parametrize("command", ["node --test t.js", "NODE_V8_COVERAGE=$PWD/own node t.js"])
def test_node(tmp_path, command):
    assert measure(tmp_path, "node", {"a.js": NODE, "t.js": NODE_TEST}, command) == marked(NODE)


def test_node_through_a_source_map(tmp_path):
    files = {"a.js": NODE, "dist/out.js": COMPILED, "dist/out.js.map": MAP}
    assert measure(tmp_path, "node", files, "node dist/out.js") == {6: True, 9: False}


def test_a_killed_node_leaves_doubt(tmp_path):
    command = "node a.js; node -e 'require(`./a.js`).used(1); process.kill(process.pid, 9)'; true"
    assert "was killed" in measure(tmp_path, "node", {"a.js": NODE}, command)


def test_c_whatever_flags_its_makefile_has(tmp_path):
    files = {"a.c": C, "t.c": "int used(int); int main() { return used(1); }", "Makefile": MAKEFILE}
    before = "make; touch -d 2000-01-01 *; touch $lines/separate"
    assert measure(tmp_path, "native", files, "./t", before) == marked(C)
