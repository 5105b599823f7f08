"""Debian's servers and browser start as the recipe's prompt says, and live on in a clone."""

import pytest

from support.boxes import write_settings
from support.program import BUILD, glovebox
from support.recipes import advice, serve_debs

PAGE = "data:text/html,<script>document.write(6*7)</script>"
QUESTIONS = {
    "redis-server": "redis-cli echo 42",
    "mariadb-server": "sudo mariadb -Nse 'select 6*7'",
    "chromium": f"chromium --headless --no-sandbox --dump-dom '{PAGE}' | grep -o 42",
}


@pytest.mark.parametrize("package", QUESTIONS)
def test_a_service_survives_the_freeze(world, monkeypatch, repo, tmp_path, package):
    settings, env = serve_debs(world, monkeypatch, BUILD / "service-debs")
    setup = [command for command in advice(package) if "..." not in command]
    settings |= {"user": "runner", "packages": [package], "budget": {"minutes": 90}}
    config = write_settings(tmp_path, setup=setup, **settings)
    repo.commit({"a": ""})
    arguments = ["--repo", repo.path, "--config", config, "--prepare"]
    result = glovebox(
        "exec", *arguments, "--", "sh", "-c", QUESTIONS[package], env=env, timeout=5400
    )
    assert result.stdout == "42\n", result
