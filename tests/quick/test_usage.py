"""Mistakes on the command line get exit code 2, the cause and the remedy."""

import pytest

from support.program import glovebox

LOCAL = ["review", "--repo", ".", "--base", "main"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["reveiw"], "did you mean review?"),
        (["review"], "there is no model"),
        (["review", "--dirty", "--head", "main"], "neither --head nor a URL"),
        (["review", "--modle", "x"], "did you mean --model?"),
        (["review", "--base"], "needs a value"),
        ([*LOCAL, "--base", "other"], "only once"),
        ([*LOCAL, "--post"], "posts nothing"),
        ([*LOCAL, "--format", "xml"], "choose text, json"),
        ([*LOCAL, "--shard", "0/2"], "from 1 to N"),
        ([*LOCAL, "--shard", "3/2"], "from 1 to N"),
        ([*LOCAL, "--report", "absent/report.json"], "folder that exists"),
        ([*LOCAL, "--config", "absent.yml"], "absent.yml"),
        (LOCAL, "set ANTHROPIC_API_KEY"),
        ([*LOCAL, "--model", "gpt"], "anthropic/"),
        ([*LOCAL, "--model", "openai/gpt"], "OPENAI_API_KEY"),
        ([*LOCAL, "--model", "none", "--model", "openai/gpt"], "cannot be combined"),
        ([*LOCAL, "--model", "none", "--head", "absent"], "no commit called absent"),
        (["review", "--repo", "/", "--base", "main", "--preview"], "not a git repository"),
        (["review", "--repo", "git@example.com:a/b", "--base", "x", "--preview"], "https://"),
        (["replay"], "give one report"),
        (["replay", "a"], "not a report"),
        (["replay", "a", "--shell"], "needs a terminal"),
        (["replay", "a", "--side", "base"], "goes with --shell"),
        (["replay", "a", "--auto"], "go with --pr"),
        (["replay", "--pr", "7"], "OWNER/REPO#N"),
        (["replay", "--pr", "a/b#7", "--repo", "."], "leave out --repo"),
        (["replay", "a", "--dirty", "--head", "HEAD"], "neither --head nor a URL"),
        (["replay", "a", "--format", "html"], "choose text or json"),
        (["replay", "a", "--shell", "--format", "json"], "leave out --format"),
        (["findings"], "--pr OWNER/REPO#N"),
        (["prepare", "--save", "absent/baseline.tar"], "a folder that can be written to"),
        (["prepare", "--save", "."], "must name a file"),
        (["restore"], "name one file"),
        (["cost"], "at least one report"),
    ],
)
def test_a_mistake(repo, arguments, message):
    repo.change({"a": "one\n"}, {"a": "two\n"})
    result = glovebox(*arguments, cwd=repo.path)
    assert (result.code, result.stdout) == (2, "") and message in result.stderr, result


def test_help():
    assert glovebox("--version").stdout.startswith("glovebox 0.")
    for command in ("review", "publish", "replay", "exec", "shell", "cost", "check", "image"):
        assert f"  {command} " in glovebox("--help").stdout
        result = glovebox(command, "--help")
        assert result.code == 0 and f"glovebox {command}" in result.stdout
