"""Debian's servers and browser start as the recipe's prompt says, and live on in a clone."""

from support.boxes import write_settings
from support.program import BUILD, glovebox
from support.recipes import advice, serve_debs

LOOK = """
id -un
psql postgresql://app:app@localhost/app -Atc "select 'postgres'"
sudo mariadb -Nse "select 'mariadb'"
redis-cli echo redis
chromium --headless --no-sandbox --dump-dom 'data:text/html,<script>document.write(6*7)</script>' \\
    2>/dev/null | grep -o 42
"""


def test_services_survive_the_freeze(world, monkeypatch, repo, tmp_path):
    settings, env = serve_debs(world, monkeypatch, BUILD / "service-debs")
    servers = ["postgresql", "mariadb-server", "redis-server"]
    setup = [command for name in servers for command in advice(name) if "..." not in command]
    config = write_settings(
        tmp_path, user="runner", packages=[*servers, "chromium"], setup=setup, **settings
    )
    repo.commit({"a": ""})
    arguments = ["--repo", repo.path, "--config", config, "--prepare", "--timeout", "900"]
    result = glovebox("exec", *arguments, "--", "sh", "-c", LOOK, env=env, timeout=3000)
    print(result.stderr)
    assert result.stdout.split() == ["runner", "postgres", "mariadb", "redis", "42"], result
