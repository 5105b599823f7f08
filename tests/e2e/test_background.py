"""The model works while the sides are prepared and the checks run."""

import re
import time

from servers.models import ModelServer, call, script
from support import program
from support.hosted import hosted_pull, lines
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    PAGES_QUOTE,
    arguments_for,
    by_title,
    coverage,
    finding,
    finish,
    review,
)

FOREVER = "sleep 3000"


def wait_until(condition, process):
    for _ in range(2400):
        if condition():
            return
        assert process.poll() is None, program.finish(process)
        time.sleep(0.05)
    process.kill()
    raise AssertionError(program.finish(process))


def test_the_model_reads_while_setup_runs(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    reads = [call("read_file", path="pages"), call("search", pattern="echo")]
    with ModelServer(script(reads)) as server:
        arguments = arguments_for(repo, {"setup": FOREVER, "checks": ["true"]})
        process = program.start(*arguments, "--model", server.model, env=server.env)
        wait_until(lambda: len(server.requests) == 2, process)
        process.terminate()
        assert program.finish(process).json["reason"].startswith("the run was cancelled")
    text, found = server.requests[1].results
    assert f"3\t{PAGES_QUOTE}" in text
    assert found.startswith(f"pages:3:{PAGES_QUOTE}") and "not set up yet" in found


def test_a_hung_setup_leaves_the_model_time(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    config = {"setup": FOREVER, "budget": {"minutes": 0.2}, "review": {"second_opinion": False}}
    result = review(repo, script(call("run", command="true"), finding()), config=config)
    assert "not run: the head is still being prepared" in result.requests[1].results[0]
    assert coverage(result.json) == {"pages": True} and len(result.json["findings"]) == 1
    assert result.json["reason"].startswith("setup failed on the head")


def test_a_broken_check_recalls_the_model(repo):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    check = 'echo "it gave $(./pages 20 10)"; [ "$(./pages 20 10)" = 2 ]'
    turns = [finding("Kept"), finish("Early.")], [finding("Late"), finish("Late.")]
    result = review(repo, script(*turns), config={"checks": [check]})
    first, recalled = (request for request in result.requests if not request.is_second_opinion)
    assert not first.news and recalled.messages[0] == first.prompt
    assert re.search(r"(?s)<untrusted-(\w+)>.*broke it.*it gave 3.*</untrusted-\1>", recalled.news)
    assert sorted(by_title(result.json)) == ["Kept", "Late"] and result.json["summary"] == "Late."
    assert sum(request.is_second_opinion for request in result.requests) == 2


def test_findings_are_posted_before_the_checks_end(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        pr.push({"a.txt": lines("PROVEN-first")})
        step = pr.start(pr.pull_event(), *pr.config(f"checks: [{FOREVER}]"))
        wait_until(lambda: pr.summaries and "tests are still running" in pr.summary, step.process)
        assert pr.titles == ["first"] and not pr.state["patch_ids"]
        assert "✅" not in pr.summary and not pr.conclusions
        step.process.kill()
        step.finish()
        assert pr.review().outcome == (0, "complete") and pr.titles == ["first"]

        # Neither a new title nor a push of prose can change what the reproducer does.
        pr.push({"README.md": "Words.\n"})
        step = pr.review()
        assert "replay" not in step.log
        assert [item["state"] for item in step.report["findings"]] == ["open"]


def test_early_comments_follow_the_recalled_model(repo, tmp_path):
    def claim(title, path, quote, body):
        return call(
            "report_finding", title=title, path=path, quote=quote, severity="high", body=body
        )

    def reconsider(request):
        assert pr.titles == ["Right", "Wrong"]
        return [
            call("withdraw_finding", title="Wrong", reason="It is not."),
            claim("Right", "a.txt", "BUG-first", "It breaks the check."),
        ]

    with hosted_pull(repo, tmp_path) as pr:
        early = [
            claim("Right", "a.txt", "BUG-first", "A."),
            claim("Wrong", "b.txt", "harmless", "B."),
        ]
        pr.model.responder = script([*early, finish()], reconsider)
        step = pr.review(*pr.config("checks: ['if grep BUG a.txt; then sleep 4; exit 1; fi']"))
        assert pr.titles == ["Right"] and "It breaks the check." in pr.thread("Right")["body"]
        assert {item["title"]: item["disposition"] for item in step.report["findings"]} == {
            "Right": "inline",
            "Wrong": "dropped",
        }
        assert "still running" not in pr.summary and "Wrong" not in str(pr.state)
