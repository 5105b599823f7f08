"""Recipes from a model with a real PostgreSQL, and what of a recipe reaches which network."""

import json
import uuid

from servers.models import ModelServer, call, script
from servers.packages import npm_files, site
from support.boxes import emulation
from support.program import BUILD, glovebox
from support.recipes import advice, prepare, serve_debs, tries
from support.reviews import arguments_for, finding

REGISTRY = "https://packages.example.com"
TOTAL = 'total() { psql "$DATABASE_URL" -Atc "select sum(price) from items"; }\n'
TEST = """. shop/total.sh
[ "$(total)" = 5 ] && echo 'ok 1 - total' || echo 'not ok 1 - total'
echo 1..1
"""


def review(repo, responder, config, env):
    with ModelServer(responder) as server:
        arguments = [*arguments_for(repo, config), "--auto", "--model", server.model]
        return glovebox(*arguments, env=server.env | env, timeout=800).json


def test_a_recipe_starts_postgresql_and_its_report_replays(world, monkeypatch, repo, tmp_path):
    config, env = serve_debs(world, monkeypatch, BUILD / "debs")
    schema = "create table items (price int); insert into items values (2), (3);"
    bug = TOTAL.replace("sum", "max")
    repo.change(
        {"shop/total.sh": TOTAL, "tests/run": TEST, "schema.sql": schema}, {"shop/total.sh": bug}
    )
    recipe = tries(
        packages=["postgresql"],
        env={"DATABASE_URL": "postgresql://app:app@localhost/app"},
        setup=[*advice("postgresql"), 'psql "$DATABASE_URL" -f schema.sql'],
        checks=[{"name": "Shop", "run": "sh tests/run"}],
    )
    prepared = prepare(repo, script(recipe), config=config, env=env, timeout=1500)
    assert (prepared.code, prepared.report["environment"]["recipe_trial"]["passed"]) == (0, 1)

    proof = '. shop/total.sh; [ "$(total)" = 5 ]'
    claim = finding(path="shop/total.sh", quote=bug.strip(), reproducer=proof)
    report = review(repo, script(claim), config, env)
    assert report["checks"][0]["tests"]["broken"] == ["total"]
    saved = tmp_path / "report.json"
    saved.write_text(json.dumps(report))
    replayed = glovebox("replay", saved, "--repo", repo.path, "--config", emulation(tmp_path))
    assert replayed.code == 0, replayed


def visit(who, host="packages"):
    return f"curl -fsS -o /dev/null https://{host}.example.com/from/{who}"


def test_a_recipe_gains_no_host_and_a_change_still_gets_its_dependency(world, monkeypatch, repo):
    files = npm_files(REGISTRY) | npm_files(REGISTRY, "added")
    files |= {f"/from/{who}": b"" for who in ("install", "setup", "run")}
    for server in world.servers:
        monkeypatch.setattr(server, "respond", site(files))
    env = {"GLOVEBOX_CA_FILE": world.authority.pem}
    manifest = {"name": f"project-{uuid.uuid4()}", "dependencies": {"greeter": "1.0.0"}}
    base = {"package.json": json.dumps(manifest), ".npmrc": f"registry={REGISTRY}\n"}
    manifest["dependencies"]["added"] = "1.0.0"
    repo.change(
        base | {"lib/a.sh": "a=1\n", "tests/run": ". lib/a.sh; echo 'ok 1 - a'; echo 1..1"},
        {"package.json": json.dumps(manifest), "lib/added.sh": ""},
    )
    look = {"run": f"{visit('install')}; ls -R >/opt/seen", "files": ["package.json", "added.*"]}
    recipe = {
        "env": {"npm_config_user_agent": "the recipe's"},
        "install": ["detected", look],
        "checks": ["cat /opt/seen; ls node_modules; sh tests/run"],
    }
    turn = [
        tries(install=[{"run": "true", "files": ["lib"]}]),
        tries(**recipe, setup=visit("setup", "elsewhere")),
        call("run", command=visit("run")),
    ]
    failed = prepare(repo, script(turn), env=env, timeout=800)
    assert "sees only manifests" in failed.requests[1].results[0]
    assert "network: {allow: [elsewhere.example.com]}" in failed.stderr
    assert {r.path for r in world.seen if r.path.startswith("/from/")} == {"/from/install"}
    assert set(world.island.asked) == {"packages.example.com"}
    assert prepare(repo, script(tries(**recipe)), "--full", env=env, timeout=800).code == 0

    report = review(repo, script(), None, env)
    (output,) = [
        entry["output"]
        for entry in report["ledger"]
        if entry["tool"] == "check" and entry["arguments"]["side"] == "head"
    ]
    assert "added\ngreeter\n" in output and "added.sh" not in output
