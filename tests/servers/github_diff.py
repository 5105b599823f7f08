"""A pull request's files as GitHub lists them, and its rules for where a comment may stand."""

import re

FILES_MAX = 3000
BODY_MAX = 65536
TOO_LONG = f"Body is too long (maximum is {BODY_MAX} characters)"
THREAD = "Pull request review thread"
NO_HUNK = f"{THREAD} diff hunk can't be blank"
WORDINGS = {
    "new": {"line": "Line could not be resolved", "path": "Path could not be resolved"},
    "old": {
        "line": f"{THREAD} line must be part of the diff and {NO_HUNK}",
        "path": f"{THREAD} path is invalid and {NO_HUNK}",
    },
}
STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed"}


def changed_files(repo, base, head):
    arguments = ("diff", "-M", "--indent-heuristic", f"{base}...{head}")
    fields = iter(repo.git(*arguments, "--name-status", "-z").split("\0"))
    # The prefix keeps Repo.git from stripping a last context line that is blank.
    text = repo.git(*arguments, "--output-indicator-context==")
    files = []
    for status, diff in zip(fields, re.split(r"(?m)^diff --git ", text)[1:], strict=False):
        file = {"status": STATUSES[status[0]], "filename": next(fields)}
        if status[0] == "R":
            file |= {"previous_filename": file["filename"], "filename": next(fields)}
        if hunks := re.search(r"(?ms)^@@ .*", diff):
            file["patch"] = re.sub(r"(?m)^=", " ", hunks[0]).removesuffix("\n")
        files.append(file)
    return files[:FILES_MAX]


def hunk_of_each_line(patch):
    """Maps (side, line) to its hunk, for the lines that can take a comment."""
    lines = {}
    for index, line in enumerate(patch.split("\n")):
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            hunk, old, new = index, int(header[1]), int(header[2])
        elif line[0] != "\\":
            lines[("LEFT", old) if line[0] == "-" else ("RIGHT", new)] = hunk
            old += line[0] != "+"
            new += line[0] != "-"
    return lines


def comment_problem(comment, files, wording):
    """Why GitHub would answer 422, or None."""
    if len(comment["body"]) > BODY_MAX:
        return TOO_LONG
    file = next((file for file in files if file["filename"] == comment["path"]), None)
    if not file:
        return WORDINGS[wording]["path"]
    lines = hunk_of_each_line(file["patch"]) if "patch" in file else {}
    hunk = lines.get((comment.get("side", "RIGHT"), comment.get("line")))
    if hunk is None:
        return WORDINGS[wording]["line"]
    if "start_line" not in comment:
        return None
    if comment["start_line"] >= comment["line"]:
        return f"{THREAD} start line must precede the end line."
    if lines.get((comment.get("start_side"), comment["start_line"])) != hunk:
        return f"{THREAD} start line must be part of the same hunk as the line."
    return None
