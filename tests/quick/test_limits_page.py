"""Each figure in docs/limits.md, against the constant in the source that sets it."""

import re

import pytest

from support.program import ROOT

SIZES = {"KIB": 2**10, "MIB": 2**20, "SECOND_MS": 1000, "MINUTE_MS": 60_000}
# Sizes are compared in bytes and times in milliseconds.
UNITS_IN_PROSE = {
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
    "seconds": 1000,
    "minutes": 60_000,
    "days": 86_400_000,
}
UNITS_IN_NAMES = {"_MIB": 2**20, "SECONDS": 1000, "DAYS": 86_400_000}

# For each row, the constants behind its figures, in their order. A file is followed by the names
# that it defines.
CONSTANTS = {
    "A fetch": "runner/git/transport.h FETCH_BYTES_MAX runner/project/project.c FETCH_MAX_MS",
    "A checkout": "runner/git/checkout.h CHECKOUT_BYTES_MAX "
    "runner/git/jailed/tree_check.h TREE_ENTRIES_MAX",
    "A file in a checkout": "runner/git/checkout.h CHECKOUT_FILE_MAX",
    "Changed files": "runner/git/change.h CHANGED_FILES_MAX",
    "A changed file": "runner/git/change.h CHANGED_FILE_MAX runner/git/patch.c PATCH_TIME_MS",
    "All patches": "runner/review/selection.c PATCHES_HELD_MAX",
    "Changed files in a submodule": "runner/git/change.c SUBMODULE_FILES_SHOWN_MAX",
    "Candidates for a rename": "runner/git/jailed/diff.c RENAME_CANDIDATES_MAX",
    "Submodules": "runner/git/submodules.c SUBMODULES_MAX SUBMODULE_DEPTH_MAX SUBMODULES_BYTES_MAX",
    "LFS files": "runner/git/lfs.c LFS_FILES_MAX LFS_BYTES_MAX",
    "History in the VM": "runner/git/jailed/guest_history.c HISTORY_COMMITS_MAX "
    "runner/git/checkout.h HISTORY_BYTES_MAX",
    "A step's or a check's time": "runner/project/step.c STEP_SECONDS_AT_LEAST",
    "An `install` step's files": "runner/project/inputs.h INPUT_FILE_MAX INPUTS_MAX",
    "A command's processes and threads": "sandbox/guest/groups.h GROUP_TASKS_MAX",
    "A container image's download": "sandbox/oci/skopeo.c DOWNLOAD_MAX COPY_MS",
    "Files that detection sees": "runner/git/repository.h LISTED_FILES_MAX",
    "Detection": "runner/project/detect/detection.h DETECTED_PARTS_MAX "
    "runner/project/detect/jailed/rules.c FOLDERS_MAX runner/project/detect/protocol.h DETECT_MS",
    "Dependent parts that are tested": "runner/project/detect/detection.h DEPENDENTS_TESTED_MAX",
    "A lock file": "runner/project/detect/locks.h LOCK_FILE_MAX "
    "runner/project/detect/jailed/locks.h LOCK_DEPENDENCIES_MAX",
    "A check's output": "runner/results/results.h RESULTS_INPUT_MAX RESULTS_LINES_MAX "
    "RESULTS_TESTS_MAX",
    "A check's JUnit files": "runner/results/results.h JUNIT_DOCUMENTS_MAX RESULTS_INPUT_MAX",
    "A check's coverage reports": "runner/workbench/measure.c REPORTS_MAX "
    "runner/results/coverage.h COVERAGE_REPORTS_BYTES_MAX",
    "A batch's diff": "runner/review/batch_plan.c BATCH_BYTES_MAX",
    "Models in a jury": "runner/review/models.h JURY_MAX",
    "Shards": "runner/report/shards.h SHARDS_MAX",
    "A function around a hunk": "runner/review/context/definitions.h FUNCTION_LINES_MAX "
    "runner/review/context/index.h SOURCE_FILE_MAX",
    "Linked issues": "runner/github/links.h LINKED_ISSUES_MAX",
    "Files searched for related code": "runner/review/context/index.c INDEXED_FILES_MAX "
    "INDEXED_BYTES_MAX",
    "A tool's output": "runner/review/dialogue.c TOOL_OUTPUT_MAX",
    "A model's command": "runner/review/tools/run.c RUN_SECONDS_DEFAULT RUN_SECONDS_MAX",
    "A replay": "runner/workbench/proof.c REPLAY_SECONDS_DEFAULT "
    "runner/workbench/proof.h REPLAY_SECONDS_MAX",
    "Silence from a model": "runner/model/exchange.c IDLE_MAX_MS",
    "MCP servers": "runner/config/settings.h MCP_SERVERS_MAX",
    "MCP tools": "runner/review/mcp/servers.c TOOLS_MAX",
    "Attempts at a request": "runner/github/client.c ATTEMPTS_MAX REQUEST_TIMEOUT_MS",
    "Inline comments in a run": "runner/github/inline.c RUN_COMMENTS_MAX",
    "State in the summary": "runner/github/post.c STATE_MARKER_MAX",
    "Files remembered as reviewed": "runner/report/outcome.h REMEMBERED_FILES_MAX",
    "Broken tests named in the state": "runner/github/state.h STATE_TESTS_MAX",
    "Answers in a thread": "runner/pull/commands.c THREAD_ANSWERS_MAX",
    "A maintainer's reply": "runner/github/pull_comments.c USER_TEXT_MAX",
    "Bytes sent in a run": "sandbox/gate/jailed/ledger.c bytes_up",
    "Bytes received in a run": "sandbox/gate/jailed/ledger.c bytes_down",
    "Requests in a run": "sandbox/gate/jailed/ledger.c requests",
    "Names under wildcards": "sandbox/gate/jailed/ledger.c wildcard_names",
    "Silence on a connection": "sandbox/gate/jailed/ledger.c idle_ms",
    "Layers": "sandbox/layer.h LAYERS_MAX LAYERS_DEFAULT_MIB",
    "Stored results": "runner/project/shelf.h SHELF_VALUES_MAX SHELF_BYTES_MAX",
    "Uncommitted work of reviews": "runner/git/dirty.c KEPT_COMMITS_MAX",
    "The archive for Actions' cache": "runner/project/archive.h ARCHIVE_DEFAULT_MIB",
    "Snapshots": "sandbox/vm/snapshot.h SNAPSHOTS_MAX",
    "Converted container images": "sandbox/image/image.h IMAGES_CONVERTED_MAX",
    "Git entries": "runner/git/cache.h GIT_CACHE_ENTRIES_MAX GIT_CACHE_BYTES_MAX "
    "GIT_CACHE_DAYS_MAX",
    "A settings file": "runner/config/settings.h SETTINGS_FILE_MAX "
    "runner/config/read.c ITEMS_MAX TEXT_MAX",
    "A report": "runner/report/report.h REPORT_FILE_MAX",
    "Patches in a report": "runner/report/diff.h REPORT_PATCH_MAX REPORT_PATCHES_MAX",
    "A step's output in a report": "runner/project/step.c STEP_OUTPUT_MAX",
    "The web page": "runner/render/html/html.h HTML_PAGE_MAX "
    "runner/render/html/changes.c FILES_SHOWN_MAX",
}

ROW = re.compile(r"^\| (?!What \|)(.+?) \| (.+?) \|", re.MULTILINE)
ROWS = ROW.findall((ROOT / "docs/limits.md").read_text())


def figures(text):
    found = re.findall(r"(\d+(?:,\d+)*)(?: ([A-Za-z]+))?", text)
    return [int(number.replace(",", "")) * UNITS_IN_PROSE.get(unit, 1) for number, unit in found]


def constant(path, name):
    """The value of a macro, an enum's member or a default of the gate. Each is a plain product."""
    start = rf"#define {name} |\b{name} = (?=[A-Z\d])|or_default\(limits->{name}, "
    definitions = re.findall(rf"(?:{start})([\w *()]+)", (ROOT / path).read_text())
    assert len(definitions) == 1, f"{path} does not define {name} once"
    value = next((factor for unit, factor in UNITS_IN_NAMES.items() if unit in name), 1)
    for factor in re.findall(r"\w+", re.sub(r"\(\w+_t\)", "", definitions[0])):
        value *= SIZES.get(factor) or int(factor)
    return value


def test_every_row_is_checked():
    assert sorted(what for what, _ in ROWS) == sorted(CONSTANTS)


@pytest.mark.parametrize(("what", "limit"), ROWS)
def test_a_row_has_the_figures_of_the_source(what, limit):
    values = []
    for word in CONSTANTS[what].split():
        if "/" in word:
            path = word
        else:
            values.append(constant(path, word))
    assert figures(limit) == values
