"""Runs in a VM, for measure.sh: as a hook in each Python process, and as a program at the end.

The hook writes each line down when it first runs, so a process that is killed loses nothing. It
holds on to the functions that it needs, as tests may replace those of `os`. The program gives all
lines of a statement one result, and leaves out the declarations that coverage.py leaves out.
"""

from __future__ import annotations

import os
import sys
from os import close, read, write
from os import open as open_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

FOLDER = os.path.dirname(__file__)
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT
TOOL = 4  # one of the two ids that sys.monitoring reserves for nobody
FILE_MAX = 8 << 20
measured: dict[str, str | None] = {}


def content(path: str) -> bytes | None:
    try:
        file = open_file(path, 0)
    except OSError:
        return None
    try:
        return read(file, FILE_MAX)
    finally:
        close(file)


def append(name: str, text: str) -> None:
    try:
        file = open_file(f"{FOLDER}/{name}", APPEND, 0o666)
        write(file, text.encode("utf-8", "surrogateescape"))
        close(file)
    except OSError:
        pass


PATHS = (content(f"{FOLDER}/paths") or b"").decode("utf-8", "surrogateescape").splitlines()


def path_of(code: CodeType) -> str | None:
    """The changed file that this code is from, or is from a copy of."""
    name = code.co_filename
    if name not in measured:
        ending = "/" + name.rpartition("/")[2]
        same = (p for p in PATHS if p.endswith(ending) and content(p) == content(name))
        measured[name] = name if name in PATHS else next(same, None)
        if measured[name]:
            append("python", f"{sys.executable}\n")
    return measured[name]


def monitor(monitoring: Any) -> None:
    def on_start(code: CodeType, _offset: int) -> Any:
        if path_of(code):
            monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: CodeType, line: int) -> Any:
        append("ran", f"{path_of(code)}\t{line}\n")
        return monitoring.DISABLE

    monitoring.use_tool_id(TOOL, "glovebox")
    monitoring.register_callback(TOOL, monitoring.events.PY_START, on_start)
    monitoring.register_callback(TOOL, monitoring.events.LINE, on_line)
    monitoring.set_events(TOOL, monitoring.events.PY_START)


def trace() -> None:
    """Before Python 3.12. It is slow and tests can see it, so it is only for a separate run."""
    import atexit
    import threading

    seen = set()

    def on_event(frame: FrameType, event: str, _argument: Any) -> Any:
        path = path_of(frame.f_code)
        if event == "line" and (path, frame.f_lineno) not in seen:
            seen.add((path, frame.f_lineno))
            append("ran", f"{path}\t{frame.f_lineno}\n")
        return on_event if path else None

    threading.settrace(on_event)
    sys.settrace(on_event)
    atexit.register(lambda: None if sys.gettrace() is on_event else append("lost", ""))


def compiled_lines(code: CodeType) -> set[int]:
    import dis

    inner = (compiled_lines(each) for each in code.co_consts if isinstance(each, type(code)))
    return {line for _, line in dis.findlinestarts(code) if line}.union(*inner)


def report(path: str, ran: set[int]) -> None:
    import ast
    import re

    source = content(path) or b""
    text = source.splitlines()
    excluded = re.compile(rb"(?i)#\s*pragma[:\s]?\s*no\s*cover|^\s*if (\w+\.)?TYPE_CHECKING:")
    compiled = compiled_lines(compile(source, path, "exec", dont_inherit=True))
    owners: dict[int, Any] = {}

    def visit(node: Any) -> None:
        if isinstance(node, (ast.stmt, ast.ExceptHandler)):
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            is_literal = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            is_own_line = not text[first - 1][: node.col_offset].strip()
            if is_literal or excluded.search(text[node.lineno - 1]):
                last = getattr(node, "body", [node])[-1].end_lineno
                owners.update(dict.fromkeys(range(first + (not is_own_line), last + 1)))
                for other in getattr(node, "orelse", []):
                    visit(other)
                return
            owners.update(dict.fromkeys(range(first, (node.end_lineno or 0) + 1), node))
        elif type(node).__name__ == "match_case":
            owners[node.pattern.lineno] = node
        for child in ast.iter_child_nodes(node):
            visit(child)

    visit(ast.parse(source))
    executable = {owners.get(line) for line in compiled} - {None}
    run = {owners.get(line) for line in ran}
    hits = (
        f"{path}\t{n}\t{int(node in run)}\n" for n, node in owners.items() if node in executable
    )
    append("hits", "".join(hits))


if __name__ == "__main__":
    lines: dict[str, set[int]] = {}
    with open(f"{FOLDER}/ran", "a+", encoding="utf-8", errors="surrogateescape") as records:
        records.seek(0)
        for record in records:
            file_name, _, number = record.rpartition("\t")
            lines.setdefault(file_name, set()).add(int(number))
    for file_name, numbers in lines.items():
        report(file_name, numbers)
elif not hasattr(sys, "glovebox_measures"):  # A virtual environment reads its .pth files twice.
    vars(sys)["glovebox_measures"] = True
    if hasattr(sys, "monitoring"):
        monitor(sys.monitoring)
    elif os.path.exists(f"{FOLDER}/separate"):
        trace()
    else:
        append("declined", "")
