"""A pull request's whole life, with a fault at each call to GitHub in turn.

Each stage first runs undisturbed. Then it runs again from the same start for each of its calls and
each kind of fault, and must leave the pull request as the undisturbed run did. `make test` tries a
seeded sample; `make sweep-github` sets GLOVEBOX_SWEEP=all and tries them all. Any other value is a
pattern for the names of the calls to try, such as `checks/|graphql/`.
"""

import copy
import os
import random
import re

from servers.github import HOURLY_LIMIT, error, graphql_error, hang_up
from support.hosted import hosted_pull, lines
from support.workflow import marker_data, visible

SAMPLE_PER_STAGE = 1
SWEEP = os.environ.get("GLOVEBOX_SWEEP")
THROTTLED = error(403, "secondary rate limit", headers={"retry-after": "0"})


def stages(pr):
    """Yields each stage's name, a maker of its event, and the states that it must end with."""
    pr.hub.may_write |= {"statuses", "checks", "contents"}
    pr.rebase({".github/glovebox.yml": "github: {resolve_threads: true}"})
    pr.push({"a.txt": lines("BUG-first", "FAR-far")})
    states = {"first": "open", "far": "open"}
    yield "opened", pr.pull_event, states

    pr.push({"b.txt": lines("PROVEN-second")})
    yield "pushed", pr.pull_event, (states := states | {"second": "open"})

    pr.rebase({"b.txt": "a new first line\n" + lines()})
    yield "rebased", pr.pull_event, states

    pr.push({"b.txt": "a new first line\n" + lines("repaired")})
    yield "fixed", pr.pull_event, (states := states | {"second": "fixed"})

    order = pr.hub.say("/glovebox dismiss", under=pr.thread("first"))
    yield "dismissed", lambda: pr.comment_event(order), (states := states | {"first": "dismissed"})

    order = pr.hub.say("/glovebox ask Is it really fixed?", under=pr.thread("second"))
    yield "asked", lambda: pr.comment_event(order), states

    order = pr.hub.say("/glovebox pause")
    yield "paused", lambda: pr.comment_event(order), states

    pr.push({"b.txt": "a new first line\n" + lines("PROVEN-second")})
    yield "skipped", pr.pull_event, states

    order = pr.hub.say("/glovebox resume")
    yield "resumed", lambda: pr.comment_event(order), states | {"second": "open"}


def outcome(pr):
    """What a reader sees, and what the next run starts from."""
    state = pr.state
    return {
        "heading": pr.summary.split("\n")[0],
        "far is in the summary": "Mind far." in pr.summary,
        "threads": sorted((marker_data(t)["title"], visible(t)) for t in pr.threads),
        "reviews": len(pr.hub.records.reviews),
        "answers": [visible(answer) for answer in pr.answers],
        "states": {finding["title"]: finding["state"] for finding in state["verdict"]["findings"]},
        "patch ids": sorted(state["patch_ids"]),
        "check run": pr.conclusions[-1],
        "status": pr.hub.records.statuses[-1]["state"],
        "resolved": (pr.resolved, sorted(state["resolved"])),
        "paused": state["paused"],
    }


def faults_at(request):
    kinds = ["502", "throttled", "outage", "killed"]
    kinds += ["an error in a 200"] * request.name.startswith("graphql/")
    return kinds + ["502 after it took effect", "no reply after it took effect"] * request.writes


def run_with_fault(pr, event, call, kind):
    """Glovebox rides out a fault that passes. After the other two, the job is run again.

    Returns whether it was.
    """
    struck = []

    def fault(request):
        number = len(pr.hub.requests) - 1
        if number < call or (number > call and kind != "outage"):
            return None
        struck.append(request)
        if kind == "killed":
            step.process.kill()
        if kind == "killed" or kind.startswith("no reply"):
            return hang_up(applied=True)
        if kind == "an error in a 200":
            return graphql_error()
        return THROTTLED if kind == "throttled" else error(502, applied="effect" in kind)

    step = event()
    pr.hub.fault = fault
    pr.hub.remaining = HOURLY_LIMIT  # near the limit, a run would make fewer calls
    pr.run(step)
    pr.hub.fault = lambda request: None
    assert struck
    again = kind == "outage" and step.code != 0 or kind == "killed"
    if again:
        step = pr.run(event())
    assert step.code == 0, step
    return again


def counts(pr):
    """What a second attempt of a job rightly adds to, and a retry within one must not."""
    return len(pr.conclusions), pr.state["cost"]["runs"]


def test_no_fault_loses_or_doubles_a_comment(repo, tmp_path):
    sample = random.Random(5).sample
    with hosted_pull(repo, tmp_path) as pr:
        for name, event, states in stages(pr):
            before = copy.deepcopy(pr.hub.records)
            step = pr.run(event())
            expected, counted, after = outcome(pr), counts(pr), pr.hub.records
            assert step.code == 0 and expected["states"] == states, step
            assert pr.titles == sorted(states.keys() - {"far"})
            assert expected["far is in the summary"]
            assert pr.resolved == sorted(title for title in states if states[title] != "open")
            assert expected["check run"] == ("action_required" if name == "skipped" else "neutral")
            assert expected["status"] == ("failure" if name == "skipped" else "success")

            calls = list(pr.hub.requests)
            trials = [(n, kind) for n, request in enumerate(calls) for kind in faults_at(request)]
            if not SWEEP:
                trials = sample([t for t in trials if calls[t[0]].writes], SAMPLE_PER_STAGE)
            elif SWEEP != "all":
                trials = [t for t in trials if re.search(SWEEP, calls[t[0]].name)]
            for call, kind in trials:
                pr.hub.records = copy.deepcopy(before)
                again = run_with_fault(pr, event, call, kind)
                trial = f"{name}: {kind} at {call}, {calls[call].name}"
                assert outcome(pr) == expected and (again or counts(pr) == counted), trial
            print(f"{name}: {len(calls)} calls, {len(trials)} faults tried", flush=True)
            pr.hub.records = after
            assert ("✅ **Fixed**" in str(expected["threads"])) == ("fixed" in states.values())
        assert len(pr.answers) == 1


def test_a_life_in_which_every_call_fails_once(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        pr.hub.fault = lambda request: len(pr.hub.requests) % 2 and error(502, applied=True)
        for _, event, states in stages(pr):
            step = pr.run(event())
            assert step.code == 0 and outcome(pr)["states"] == states, step
        assert pr.titles == ["first", "second"] and "Mind far." in pr.summary
        assert len(pr.hub.records.reviews) == 2 and len(pr.answers) == 1
