"""Whatever breaks during a review, its status is true and nothing is left behind."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from servers.models import ModelServer, call, script, stall
from support.boxes import children_of, is_running, private_cache, vmm_of, vmms_of, wait_until
from support.program import BUILD, cache_folder, finish, glovebox, start
from support.reviews import (
    PAGES_BASE,
    PAGES_HEAD,
    PAGES_SCRIPT,
    arguments_for,
    coverage,
    finding,
    outputs,
    review,
)

PAUSE = "sleep 2"
LOST = "crashed or stopped answering"
REVIEWS_IN_A_ROW = int(os.environ.get("GLOVEBOX_TEST_REVIEWS", "4"))
# The line of the log that says that a stage's command is being given to a running VM.
STAGES = {
    "setup": "setup on the head",
    "check": "check on the ",
    "tool": "] run sleep",
    "replay": "replay on the head",
    "opinion": "] run : second",
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return private_cache(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def pages(repo):
    return repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})


def leftovers(cache):
    return list((cache / "runs").iterdir())


@contextlib.contextmanager
def paused_at(stage, repo, cache):
    """A review that has reached `stage`, where its guest then waits for a while."""
    config = {"network": {"allow": "packages.example.com"}}
    config |= {"setup": {"setup": PAUSE}, "check": {"checks": f"{PAUSE}; {PAUSE}"}}.get(stage, {})
    turns = {
        "tool": [call("run", command=command) for command in ("true", PAUSE, "echo again")],
        "replay": [finding(reproducer=f"{PAUSE}; exit 0")],
        "opinion": [finding()],
    }
    opinion = [call("run", command=command) for command in ("true", f": second; {PAUSE}")]
    opinion.append(call("verdict", keep=True, reason="Yes."))
    with ModelServer(script(*turns.get(stage, []), verdict=opinion)) as server:
        variables = server.env | {"GLOVEBOX_CACHE": cache}
        process = start(*arguments_for(repo, config), env=variables)
        try:
            for _side in range(2 if stage == "check" else 1):
                assert any(STAGES[stage].encode() in line for line in process.stderr)
            wait_until(lambda: vmm_of(process.pid))
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_the_runner_is_signalled(pages, cache, stage, name):
    with paused_at(stage, pages, cache) as process:
        children = [*children_of(process.pid).values(), *vmms_of(process.pid)]
        process.send_signal(getattr(signal, name))
        result = finish(process)
    wait_until(lambda: not any(map(is_running, children)))
    if name == "SIGKILL":
        assert result.stdout == "" and leftovers(cache)
        assert glovebox(*arguments_for(pages), "--preview", env={"GLOVEBOX_CACHE": cache}).code == 0
    else:
        assert (result.code, result.json["status"]) == (3, "failed")
        assert "cancelled" in result.json["reason"]
        assert len(result.json["findings"]) == (stage in ("replay", "opinion"))
    assert not leftovers(cache)


@pytest.mark.parametrize("stage", STAGES)
def test_the_vmm_is_killed(pages, cache, stage):
    with paused_at(stage, pages, cache) as process:
        # The base's VM may be starting beside the head's replay.
        for vmm in vmms_of(process.pid) if stage == "replay" else [vmm_of(process.pid)]:
            os.kill(vmm, signal.SIGKILL)
        result = finish(process)
    report = result.json
    assert coverage(report) == {"pages": True} and not leftovers(cache)
    assert report["status"] == "complete"
    if stage == "replay":
        assert result.stderr.count(STAGES[stage]) == 2, "the lost run was not repeated"
        assert report["findings"][0]["evidence"] == "refuted"
    elif stage in ("setup", "check"):
        lost, *others = sorted(outputs(report, stage), reverse=True)
        assert LOST in lost and others == [""] * (2 if stage == "check" else 1)
    else:
        assert LOST in outputs(report, "run")[1]
    if stage == "tool":
        assert outputs(report, "run")[2] == "exit code 0\nagain\n"


def test_the_vmm_is_killed_during_a_check_on_the_base(pages, cache):
    config = {"checks": f"{PAGES_SCRIPT}\nsleep 8"}
    variables = {"GLOVEBOX_CACHE": cache}
    process = start(*arguments_for(pages, config), "--model", "none", env=variables)
    for _side in range(2):
        assert any(b"check on the " in line for line in process.stderr)
    # The head fails at once, which leaves the base's VM alone.
    wait_until(lambda: len(vmms_of(process.pid)) == 1)
    os.kill(vmm_of(process.pid), signal.SIGKILL)
    report = finish(process).json
    exits = {"head": [], "base": []}
    for entry in report["ledger"]:
        exits[entry["arguments"]["side"]].append(entry["exit"])
    assert exits == {"head": [1, 1], "base": [None, 0]}
    assert report["checks"][0]["result"] == "broken"


@pytest.mark.parametrize("stage", STAGES)
def test_the_gate_is_killed(pages, cache, stage):
    with paused_at(stage, pages, cache) as process:
        os.kill(children_of(process.pid)["glovebox-gate"], signal.SIGKILL)
        result = finish(process)
    assert (result.code, result.json["status"]) == (3, "partial")
    assert not leftovers(cache)
    assert [record["reason"] for record in result.json["network"]] == ["gate_failed"]


@pytest.mark.parametrize(
    "turn", [stall(), call("run", command="sleep 600")], ids=["model", "guest"]
)
def test_the_minutes_end_a_stall_and_what_was_found_is_kept(pages, turn):
    review(pages, script())  # so that the check of the walls is not on the clock
    config = {"budget": {"minutes": 0.08}, "review": {"second_opinion": False}}
    result = review(pages, script(finding(), turn), config=config)
    assert (result.code, result.json["status"]) == (3, "partial")
    assert coverage(result.json) == {"pages": "budget"} and len(result.json["findings"]) == 1


def test_a_vmm_and_a_gate_that_stop_answering_are_given_up(pages):
    def stop_both(request):
        for pid in (vmm_of(process.pid), children_of(process.pid)["glovebox-gate"]):
            os.kill(pid, signal.SIGSTOP)
        return [call("run", command="true", timeout_seconds=1), call("run", command="echo again")]

    with ModelServer(script(call("run", command="true"), stop_both)) as server:
        process = start(*arguments_for(pages), env=server.env)
        report = finish(process).json
    _, stalled, fresh = outputs(report, "run")
    assert "stopped answering" in stalled and fresh.startswith("exit code 0\nagain\n")
    assert [record["reason"] for record in report["network"]] == ["gate_failed"]


def test_a_base_that_the_minutes_cut_short_proves_nothing(pages):
    slow_on_base = "[ $(./pages 20 10) = 2 ] && sleep 600; exit 1"
    result = review(
        pages, script(finding(reproducer=slow_on_base)), config={"budget": {"minutes": 0.2}}
    )
    (item,) = result.json["findings"]
    assert (item["evidence"], item["runs"][-1]["side"]) == ("unverified", "base")


@pytest.mark.parametrize("size", ["16k", "256k"])
def test_the_hosts_disk_is_full(repo, tmp_path, size):
    repo.change({"pages": PAGES_BASE, "noise": os.urandom(2**20)}, {"pages": PAGES_HEAD})
    review(repo, script())
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    mount = f'mount -t tmpfs -o size={size} tmpfs "$0" && "$@"; code=$?; ls "$0" >&3; exit $code'
    prefix = ["unshare", *as_user, "--mount", "sh", "-c", f"exec 3>{tmp_path}/left; {mount}"]
    with ModelServer(script(call("run", command="true"))) as server:
        result = glovebox(
            *arguments_for(repo), env=server.env, prefix=[*prefix, cache_folder() / "runs"]
        )
    assert (result.code, result.json["status"]) == (3, "failed")
    assert "No space left" in result.json["reason"] and (tmp_path / "left").read_text() == ""


def test_four_reviews_share_a_cold_cache_and_nothing_else(pages, tmp_path):
    cold = private_cache(tmp_path)
    arguments = arguments_for(pages)

    def one(number):
        turn = call("run", command=f"touch /tmp/mark{number}; ls /tmp/mark*")
        with ModelServer(script(turn)) as server:
            return glovebox(*arguments, env=server.env | {"GLOVEBOX_CACHE": cold}).json

    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(one, range(4)))
    for number, report in enumerate(reports):
        assert outputs(report, "run") == [f"exit code 0\n/tmp/mark{number}\n"]
        assert report["status"] == "complete"
    assert not leftovers(cold)


def test_reviews_in_a_row_leave_nothing(pages, cache):
    sizes = set()
    responder = script([call("run", command="true"), finding(reproducer=PAGES_SCRIPT)])
    for _ in range(REVIEWS_IN_A_ROW):
        with ModelServer(responder) as server:
            variables = server.env | {"GLOVEBOX_CACHE": cache}
            process = start(*arguments_for(pages), env=variables)
            report = finish(process).json
        assert (report["status"], report["findings"][0]["evidence"]) == ("complete", "regression")
        assert not leftovers(cache)
        sizes.add(len(list(cache.rglob("*"))))
    assert len(sizes) == 1


def test_many_vms_leak_no_descriptor_or_process(pages):
    counts = []

    def measure(request):
        counts.append((len(os.listdir(f"/proc/{process.pid}/fd")), *children_of(process.pid)))
        return [call("run", command="true"), finding(reproducer="true"), call("reset")]

    with ModelServer(script(*[measure] * 6)) as server:
        process = start(*arguments_for(pages), env=server.env)
        assert finish(process).code == 0
    # The first two turns start what the later ones share.
    assert len(set(counts[2:])) == 1, counts


def test_input_past_a_limit_is_refused_under_a_memory_cap(pages, tmp_path):
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    # A sanitizer reserves terabytes of address space, and has a cap of its own.
    capped = [] if "sanitize" in str(BUILD) else ["prlimit", f"--data={2**28}"]
    for arguments, message in [
        (
            ["review", "--repo", pages.path, "--base", "main", "--config", "/dev/zero"],
            "limit of 262144 bytes",
        ),
        (["replay", "/dev/zero"], "limit of 67108864 bytes"),
        (["replay", tmp_path / "deep.json"], "depth"),
    ]:
        result = glovebox(*arguments, prefix=capped, env={"ASAN_OPTIONS": "hard_rss_limit_mb=512"})
        assert result.code == 2 and message in result.stderr
