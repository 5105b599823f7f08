"""The baseline: what is kept of the default branch, and that it never hides a break."""

import json
import re
import signal
import time

from support.boxes import write_settings
from support.hosted import hosted_pull
from support.program import cache_folder, finish, glovebox, start
from support.reviews import arguments_for, check_outputs

SETTINGS = ".github/glovebox.yml"
TEST = '#!/bin/sh\necho 1..1\n[ "$(cat value)" = 1 ] || printf "not "\necho ok 1 - value\n'
PROJECT = {SETTINGS: "checks: [./test]", "test": TEST, "value": "1", "README.md": "Old."}


def prepare_arguments(repo):
    return ["prepare", "--repo", repo.path, "--config", write_settings(repo.path.parent)]


def prepare(repo, *extra):
    path = repo.path.parent / "prepared.json"
    result = glovebox(*prepare_arguments(repo), "--report", path, *extra)
    result.report = json.loads(path.read_text())
    return result


def review(repo, *extra, base="main", head="change"):
    arguments = ["--repo", repo.path, "--base", base, "--head", head, "--format", "json"]
    arguments += ["--config", write_settings(repo.path.parent)]
    result = glovebox("review", *arguments, "--model", "none", *extra)
    assert result.json["checks"], result
    return result.json


def ran(report):
    """The sides on which a check really ran."""
    return sorted({e["arguments"]["side"] for e in report["ledger"] if e["tool"] == "check"})


def push(repo, files):
    repo.git("checkout", "-q", "change")
    repo.commit(files)


def test_the_same_inputs_are_not_run_again(repo):
    repo.change(PROJECT, {"other": "new"})
    prepared = prepare(repo)
    assert (prepared.code, prepared.report["checks"][0]["result"]) == (0, "passed"), prepared
    assert prepared.report["head"] == repo.git("rev-parse", "main")
    assert ran(prepare(repo).report) == []

    assert ran(review(repo)) == ["head"]
    push(repo, {"README.md": "New.", "docs/more.md": "More."})
    again = review(repo)
    assert (ran(again), again["checks"][0]["result"], again["checks"][0]["tests"]["total"]) == (
        [],
        "passed",
        1,
    )
    assert ran(review(repo, "--full")) == ["base", "head"]
    for files in {"README.md": None}, {"README.md": "Back.", "cases/new.txt": "Data."}:
        push(repo, files)
        assert ran(review(repo)) == ["head"]


def test_a_workflow_prepares_the_default_branch_whatever_its_event(repo, tmp_path):
    repo.commit(PROJECT)
    with hosted_pull(repo, tmp_path) as pull:
        pull.push({"other": "new"})
        config = "--config", write_settings(tmp_path)
        step = pull.pull_event().start("prepare", *config, env=pull.env).finish()
        assert (step.outcome, step.report["head"]) == (
            (0, "complete"),
            repo.git("rev-parse", "main"),
        )
        assert ran(pull.review(*config).report) == ["head"]
        edited = pull.review(*config)
        assert (ran(edited.report), pull.model.requests) == ([], [])
        assert "1 check had passed on the same code before" in pull.summary


def test_a_failure_is_run_again_and_so_is_a_check_that_reads_prose(repo):
    repo.change(
        PROJECT | {"test": TEST.replace("cat value", "cat *E*"), "README.md": "1"}, {"a": ""}
    )
    assert ran(review(repo)) == ["base", "head"]
    push(repo, {"README.md": "2"})
    for _ in range(2):
        report = review(repo)
        assert "head" in ran(report)
        assert report["checks"][0]["tests"]["broken"] == ["value"]


def test_a_text_fixture_is_an_input_and_does_not_make_prose_one(repo):
    test = TEST.replace("cat value", "cat tests/none.txt examples/value.txt")
    files = {"test": test, "tests/none.txt": "", "examples/value.txt": "1"}
    repo.change(PROJECT | files, {"other": "new"})
    review(repo)
    push(repo, {"README.md": "New."})
    assert ran(review(repo)) == []
    push(repo, {"examples/value.txt": "2"})
    assert review(repo)["checks"][0]["tests"]["broken"] == ["value"]


def test_a_build_that_worked_is_not_run_again(repo):
    repo.change({SETTINGS: "build: grep 1 value", "value": "1"}, {"other": "new"})

    def steps():
        report = glovebox(*arguments_for(repo), "--model", "none").json
        return [(entry["tool"], entry["exit"]) for entry in report["ledger"]][:1]

    assert [steps(), steps()] == [[("build", 0)], []]
    push(repo, {"value": "2"})
    assert [steps(), steps()] == [[("build", 1)]] * 2


def test_prose_that_install_reads_is_an_input(repo):
    install = {"run": "cp pins.txt /opt/pins", "files": ["pins.txt"]}
    settings = json.dumps({"install": install, "checks": ["grep 1 /opt/pins"]})
    repo.change({SETTINGS: settings, "pins.txt": "1"}, {"pins.txt": "2"})
    assert prepare(repo).code == 0
    assert review(repo)["checks"][0]["result"] == "broken"


def test_a_change_gives_nothing_to_the_baseline_or_to_another_change(repo):
    poison = "mkdir -p ~/.cache/pip; ls ~/.cache/pip; touch ~/.cache/pip/left-by-$(cat who)"
    repo.change({SETTINGS: json.dumps({"checks": [poison]}), "who": "main"}, {"who": "change"})
    review(repo)
    repo.git("branch", "twin", "change")
    twin = review(repo, head="twin")
    assert check_outputs(twin) == ["left-by-main\n"]
    # Nor does a branch that is given as the base.
    push(repo, {"who": "stacked"})
    review(repo, "--full", base="twin")
    repo.git("branch", "-f", "main", "twin")
    assert check_outputs(prepare(repo).report) == ["left-by-main\n"]


def test_newer_caches_are_joined_with_the_older_and_with_other_checks(repo):
    leave = "mkdir -p ~/.cache/pip/d ~/other; touch ~/.cache/pip/d/%s-$(cat round) ~/other/x built"
    look = "ls ~/.cache/pip/d ~/other built 2>&1 || true; "
    checks = [look + leave % "a", leave % "b"]
    repo.commit({SETTINGS: json.dumps({"checks": checks}), "round": "1"})
    prepare(repo)
    repo.commit({"round": "2"})
    prepare(repo)
    repo.commit({"round": "3"})
    listing = check_outputs(prepare(repo).report)[0]
    assert re.findall(r"\b[ab]-\d", listing) == ["a-1", "a-2", "b-1", "b-2"]
    assert len(re.findall("cannot access", listing)) == 2


def test_gos_cache_is_left_out_once_a_c_file_changes(repo):
    check = "mkdir -p ~/.cache/go-build; ls ~/.cache/go-build"
    repo.change({SETTINGS: json.dumps({"checks": [check]}), "c/add.h": "1"}, {"a.go": "1"})
    prepare(repo)
    assert check_outputs(review(repo)) == ["testexpire.txt\n"]
    push(repo, {"c/add.h": "2"})
    assert check_outputs(review(repo)) == [""]


C_PROJECT = {
    SETTINGS: "build: make\nchecks: ['ccache --print-stats | grep cache_hit; ./test']",
    "Makefile": (
        "FLAG = 1\n"
        "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\tcc -o $@ $^\n"
        "%.o: %.c | made.h\n\tcc -Ifirst -Isecond $(if $(filter flag.c,$<),-DFLAG=$(FLAG)) -c $<\n"
        'made.h: made.in\n\techo "#define MADE $$(cat $<)" >$@\n'
    ),
    "test": "#!/bin/sh\n./program\necho 1..6\n",
    "main.c": (
        "int printf(const char *, ...);\n"
        "extern int unlisted, hidden, flag, made, reverted;\n"
        "int deleted __attribute__((weak));\n"
        '#define IS(name) printf("%sok - " #name "\\n", name == 1 ? "" : "not ");\n'
        "int main(void) { IS(unlisted) IS(hidden) IS(flag) IS(made) IS(reverted) IS(deleted) }\n"
    ),
    "headers.c": '#include "unlisted.h"\n#include "made.h"\nint unlisted = ONE, made = MADE;\n',
    "unlisted.h": "#define ONE 1\n",
    "made.in": "1",
    "hidden.c": "#include <hidden.h>\nint hidden = HIDDEN;\n",
    "second/hidden.h": "#define HIDDEN 1\n",
    "flag.c": "int flag = FLAG, reverted = 1;\n",
    "deleted.c": "int deleted = 1;\n",
}


def test_a_warm_build_hides_no_break(repo):
    old = "int flag = FLAG, reverted = 0;\n"
    repo.commit(C_PROJECT | {"flag.c": old})
    assert prepare(repo).code == 1
    repo.commit(C_PROJECT)
    assert prepare(repo).code == 0
    repo.git("checkout", "-q", "-b", "change")
    repo.commit(
        {
            "unlisted.h": "#define ONE 0\n",
            "first/hidden.h": "#define HIDDEN 0\n",
            "made.in": "0",
            "Makefile": C_PROJECT["Makefile"].replace("FLAG = 1", "FLAG = 0"),
            "flag.c": old,
            "deleted.c": None,
        }
    )
    report = review(repo)
    names = ["deleted", "flag", "hidden", "made", "reverted", "unlisted"]
    assert sorted(report["checks"][0]["tests"]["broken"]) == names
    assert re.search(r"preprocessed_cache_hit\s+[1-9]", check_outputs(report)[0])


def test_runs_that_are_killed_overlap_or_find_damage_all_end_with_a_baseline(repo):
    check = "mkdir -p ~/.cache/pip; ls ~/.cache/pip; touch ~/.cache/pip/warm"
    repo.change({SETTINGS: json.dumps({"checks": [check]})}, {"a": "1"})
    killed = start(*prepare_arguments(repo))
    while b"check on the head" not in killed.stderr.readline():
        assert killed.poll() is None
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    began = time.time()
    runs = [start(*prepare_arguments(repo)) for _ in range(2)]
    assert [finish(run).code for run in runs] == [0, 0]
    report = review(repo)
    assert (ran(report), check_outputs(report)) == (["head"], ["warm\n"])

    values = [*cache_folder().glob("baseline/*/*.json"), *cache_folder().glob("changes/*/*.json")]
    for value in values:
        if value.stat().st_mtime >= began and b"warm" in value.read_bytes():
            value.write_text('{"run": {"exit": 0')
    report = review(repo)
    assert ("head" in ran(report), report["checks"][0]["result"]) == (True, "passed")
