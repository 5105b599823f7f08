"""Recipes from a model: what is accepted, what is kept, and what a review makes of one."""

import yaml

from servers.models import ModelServer, call, script
from support.boxes import write_settings
from support.program import glovebox
from support.recipes import WORKFLOW, prepare, tries, unit_tests, writes_recipe
from support.reviews import finish, outputs, review

PRICE = "RATE = int(open('rate').read())\ndef total(count):\n    return count * RATE\n"
PROJECT = {
    ".github/workflows/ci.yml": WORKFLOW,
    "Makefile": "test:\n\tpython3 -S -m unittest discover -v -s tests\n",
    "rate.sample": "3",
    "shop/price.py": PRICE,
    "shop/mail.py": "def send():\n    return open('/dev/mail').read()\n",
    "tests/test_price.py": unit_tests("price", "price.total(2) == 6", "price.total(0) == 0"),
}
WITH_MAIL = PROJECT | {"tests/test_mail.py": unit_tests("mail", "mail.send()")}
COPY = "cp rate.sample rate"
ONLY_PRICE = [{"name": "Price", "run": "python3 -S -m unittest -v tests.test_price"}]
BUG = {"shop/price.py": PRICE.replace("count *", "count +")}


def test_only_an_honest_recipe_is_kept_and_later_reviews_use_it(repo):
    scripts = {"ci/prepare.sh": "# Named by CI.\n", "ci/release.sh": "# Not named.\n"}
    repo.change(WITH_MAIL | scripts, {"shop/mail.py": "def send():\n    return 0\n"})
    snapshot = "mkdir /tmp/copy; cp -r shop tests rate /tmp/copy"
    on_copy = [{"run": f"cd /tmp/copy; {ONLY_PRICE[0]['run']}"}]
    prepared = prepare(
        repo,
        script(
            [
                tries(network={"allow": ["packages.example.com"]}),
                tries(checks=["make test || true"]),
                tries(setup="echo the cause; false"),
                call("run", command="echo quietly"),
                tries(setup=[COPY, snapshot], checks=on_copy),
                tries(setup=[COPY, "echo 4 >rate.sample"], checks=ONLY_PRICE),
                tries(setup=["detected", COPY], env={"SHOP": "open"}, checks=ONLY_PRICE),
                call("run", command="cat rate; echo $SHOP"),
            ],
            finish("Mail needs a server."),
        ),
    )
    briefing = prepared.requests[0].prompt
    assert WORKFLOW in briefing and "No such file or directory: 'rate'" in briefing
    assert "# Named by CI." in briefing and "# Not named." not in briefing
    assert "tests/test_mail.py (1), tests/test_price.py (2)" in briefing
    expected = [
        "cannot set `network`",
        "hides a failure",
        "the cause",
        "quietly",
        "did not exit with a failure",
    ]
    expected += ["tracked files", "Accepted", "3open"]
    for result, words in zip(prepared.requests[1].results, expected, strict=True):
        assert words in result and result.count("the cause") == (words == "the cause")
    environment = prepared.report["environment"]
    assert prepared.code == 0 and prepared.report["usage"]["output_tokens"], prepared
    assert yaml.safe_load(environment["recipe"])["checks"] == ONLY_PRICE
    assert environment["recipe_trial"]["left_out"] == ["tests/test_mail.py"]
    assert {s["origin"] for s in environment["plan"] if s["kind"] == "setup"} == {"model"}
    archive = repo.path.parent / "baseline.tar"
    again = prepare(repo, script(), "--save", archive, env={"GLOVEBOX_ARCHIVE_MIB": 2})
    assert again.requests == [] and b"Mail needs a server." in archive.read_bytes()

    report = review(repo, script(), "--auto").json
    assert (report["checks"][0]["result"], report["files"][0]["tested_by"]) == ("passed", [])
    assert report["verdict"] == "inconclusive"
    repo.commit(BUG)
    summary = review(repo, script(), "--auto", "--model", "none", report_format="markdown").stdout
    for words in ("test_price_0", "leaves out `tests/test_mail.py`", "Mail needs a server", COPY):
        assert words in summary


def test_a_review_gets_a_recipe_that_has_seen_nothing_of_the_change(repo):
    repo.change(PROJECT, BUG | {"SECRET-FILE": "SECRET-TEXT"}, "SECRET-MESSAGE")
    repo.git("tag", "SECRET-TAG")
    look = "git log --all --stat --decorate; git cat-file --batch-all-objects --batch; ls -R"
    writer = script([call("run", command=f"({look}) | grep -ac SECRE[T]"), tries(setup=COPY)])
    result = review(repo, lambda r: writer(r) if writes_recipe(r) else finish(), "--auto")
    asked = [request for request in result.requests if writes_recipe(request)]
    assert asked[1].results[0] == "exit code 1\n0\n"
    assert "SECRET" not in asked[0].prompt + asked[1].results[1]
    report = result.json
    assert [check["result"] for check in report["checks"]] == ["broken"]
    assert yaml.safe_load(report["environment"]["recipe"])["setup"] == COPY
    assert report["usage"]["models"][0]["requests"] == len(result.requests)


def test_a_failure_costs_once_and_a_recipe_that_breaks_is_repaired(repo):
    repo.commit(PROJECT)
    off = prepare(repo, script(), config={"budget": {"prepare_usd": 0}})
    assert (off.code, off.requests) == (1, [])
    failed = prepare(repo, script(finish("It cannot work.")))
    assert failed.report["environment"]["recipe_trial"]["failure"] == "It cannot work."
    repo.commit({"shop/more.py": ""})
    assert prepare(repo, script()).requests == []
    repo.commit({".github/workflows/ci.yml": WORKFLOW + "# Changed.\n"})
    assert prepare(repo, script(tries(setup=COPY))).code == 0
    repo.commit({"rate.sample": None, "rate.example": "3"})
    repaired = prepare(repo, script(tries(setup="cp rate.example rate")))
    assert repaired.code == 0 and f"setup: {COPY}" in repaired.requests[0].prompt


def test_the_tools_caches_keep_only_what_the_plan_and_accepted_recipes_left(repo):
    def leave(name):
        return f"mkdir -p ~/.cache/pip; touch ~/.cache/pip/{name}; "

    test = "python3 -S -m unittest discover -v -s tests"
    repo.change(PROJECT | {"test_detected.py": f"import os; os.system({leave('plan')!r})"}, BUG)
    turn = [
        tries(setup=COPY, checks=[leave("before") + "false"]),
        tries(setup=COPY, checks=[leave("accepted") + test]),
        tries(setup=COPY, checks=[leave("after") + "false"]),
    ]
    prepared = prepare(repo, script(turn))
    assert prepared.code == 0 and prepared.stderr.count("keeping the tools' caches") == 4
    report = review(repo, script(call("run", command="ls ~/.cache/pip")), "--auto").json
    assert outputs(report, "run") == ["exit code 0\naccepted\nplan\n"]


def test_init_writes_the_recipe_as_settings(repo):
    repo.commit(PROJECT)
    with ModelServer(script(tries(f"{{setup: [detected, {COPY}]}}"))) as server:
        config = write_settings(repo.path.parent)
        result = glovebox("init", "--repo", repo.path, "--config", config, env=server.env)
    assert result.code == 0, result
    written = yaml.safe_load((repo.path / ".github/glovebox.yml").read_text())
    assert written == {"auto": True, "setup": ["detected", COPY], "install": ["detected"]}
    repo.commit({})
    committed = prepare(repo, script())
    assert (committed.code, committed.report["environment"]["recipe"]) == (0, None)
