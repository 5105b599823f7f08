"""First use: the advice without `auto`, and the files that `glovebox init` writes."""

import pytest
import yaml

from support.program import ROOT, glovebox
from support.reviews import arguments_for

PACKAGE = '{"scripts": {"test": "node --test"}, "engines": {"node": ">=22"}}'


def test_without_auto_one_line_says_what_was_detected(repo):
    repo.change({"package.json": PACKAGE}, {"index.js": "\n"})
    for name in "text", "markdown":
        shown = glovebox(*arguments_for(repo, report_format=name), "--model", "none").stdout
        assert "Detected npm (node" in shown and "`auto: true`" in shown
    own = {"checks": [{"run": "true", "paths": "src/**"}]}
    assert "Detected" not in glovebox(*arguments_for(repo, own, "text"), "--model", "none").stdout


def test_an_invalid_manifest_is_named_once_with_the_reason(repo):
    repo.change({"package.json": "{,}"}, {"web/package.json": "[]"})
    shown = glovebox(*arguments_for(repo, {"auto": True}, "text"), "--model", "none").stdout
    shown = " ".join(shown.split())
    assert shown.count("package.json: invalid JSON at line 1") == 1
    assert "on the head" in shown and "web/package.json: it is not a JSON object" in shown
    init = glovebox("init", "--no-trial", cwd=repo.path)
    assert init.code == 0 and "package.json: invalid JSON at line 1" in init.stderr


def test_init_writes_valid_files_and_overwrites_nothing_unasked(repo):
    repo.commit({"web\n: [/package.json": PACKAGE, "package.json": PACKAGE, "src/a.js": ""})
    settings, workflow = (
        repo.path / ".github" / name for name in ("glovebox.yml", "workflows/glovebox.yml")
    )
    init = ("init", "--no-trial", "--action", "octo/glovebox/action@v1")
    assert glovebox(*init, cwd=repo.path / "src").code == 0
    assert yaml.safe_load(settings.read_text()) == {"auto": True} and "npm" in settings.read_text()
    assert glovebox("validate", cwd=repo.path).code == 0
    step = yaml.safe_load(workflow.read_text())["jobs"]["review"]["steps"][0]
    assert (step["uses"], step["with"]["auto"]) == ("octo/glovebox/action@v1", True)

    settings.rename(settings := settings.with_suffix(".yaml"))
    settings.write_text("mine")
    kept = glovebox(*init, "--repo", repo.path)
    assert kept.stdout.count("--force replaces it") == 4 and settings.read_text() == "mine"
    assert glovebox(*init, "--repo", repo.path, "--force").code == 0
    assert "auto: true" in settings.read_text() and not settings.with_suffix(".yml").exists()


def test_init_writes_the_examples_for_the_default_branch_and_doubles_no_workflow(repo):
    repo.commit({"package.json": PACKAGE})
    repo.git("branch", "-m", "master")
    folder = repo.path / ".github/workflows"
    shown = glovebox("init", "--no-trial", cwd=repo.path).stdout
    assert "Require status checks to pass" in shown and "the check `Glovebox`" in shown
    for name, example in ("", "pull-request"), ("-commands", "command"), ("-prepare", "prepare"):
        expected = (ROOT / f"examples/{example}.yml").read_text().replace("[main]", '["master"]')
        assert (folder / f"glovebox{name}.yml").read_text() == expected
    assert "master" in (folder / "glovebox-prepare.yml").read_text()

    (folder / "glovebox-commands.yml").rename(folder / "mine.yaml")
    again = glovebox("init", "--no-trial", "--force", cwd=repo.path)
    assert "mine.yaml seems to do its job" in again.stderr
    assert len(list(folder.iterdir())) == 3 and "glovebox-prepare.yml" in again.stdout


def test_init_needs_a_working_tree(tmp_path):
    result = glovebox("init", "--repo", tmp_path)
    assert result.code == 2 and "not in a git working tree" in result.stderr


@pytest.mark.parametrize("command", ["init", "prepare"])
def test_a_misspelt_model_is_refused_before_anything_runs(repo, command):
    repo.commit({"a": "a\n"})
    result = glovebox(command, "--model", "antropic/claude", cwd=repo.path)
    assert result.code == 2 and "--model: " in result.stderr
    assert not (repo.path / ".github").exists()
