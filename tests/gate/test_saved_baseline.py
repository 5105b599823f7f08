"""What `prepare --save` puts where a fork can read it."""

import json
import tarfile
import uuid

from servers.registries import LOGIN, PASSWORD
from support.boxes import write_settings
from support.program import glovebox

URL = "https://packages.example.com/"


def test_it_has_what_this_run_used_and_nothing_that_needed_a_login(
    world, repo, tmp_path, monkeypatch
):
    public, private = (uuid.uuid4().hex.encode() for _ in range(2))
    monkeypatch.setattr(world.servers[1], "respond", lambda handler: handler.reply(private))
    steps = [f"echo {public.decode()} >/opt/public", f"curl -so /opt/private {URL}"]
    settings = {
        "install": [{"run": step, "files": []} for step in steps],
        "checks": ["mkdir -p ~/.npm/_cacache && cp /opt/private ~/.npm/_cacache"],
    }
    repo.commit({".github/glovebox.yml": json.dumps(settings)})
    network = {"allow": "packages.example.com", "credentials": {"url": URL, "env": "LOGIN"}}
    archive = tmp_path / "baseline.tar"

    def save():
        arguments = ["--repo", repo.path, "--config", write_settings(tmp_path, network=network)]
        env = {"GLOVEBOX_CA_FILE": world.authority.pem, "LOGIN": LOGIN, "GLOVEBOX_ARCHIVE_MIB": 80}
        result = glovebox("prepare", *arguments, "--save", archive, env=env)
        assert result.code == 0 and len(world.seen) == 1, result
        with tarfile.open(archive) as tar:
            return sorted(name.partition("/")[2] for name in tar.getnames())

    names = save()
    content = archive.read_bytes()
    assert public in content and private not in content and PASSWORD.encode() not in content
    assert sum(name.endswith("/disk") for name in names) == 1
    assert len(content) < 81 << 20 and "images/default.json" not in names, "it is too large"
    assert save() == names, "a run that finds its results stored must save the layers too"
