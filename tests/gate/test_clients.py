"""Real clients in the real VM, with no setting of their own for a proxy or a CA."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from servers.packages import npm_files, pip_files, site
from servers.web import WebServer
from support.island import PUBLIC
from support.program import glovebox
from support.repos import Repo

PORT = 9443
GOOD = f"https://packages.example.com:{PORT}"
BAD = f"https://other.example.com:{PORT}"
NPM = "--no-audit --no-fund --no-update-notifier --fetch-retries 0"
PIP = "pip install --disable-pip-version-check --no-compile --target /tmp/pip greeter --index-url"
FETCH = "for (const url of process.argv.slice(1)) fetch(url).then(r => r.text()).then(console.log)"

# One VM for each of these, two at a time.
SCRIPTS = [
    {
        "npm install": f"mkdir /tmp/a && cd /tmp/a && npm install {NPM} --registry {GOOD} greeter"
        " && cat node_modules/greeter/index.js",
        "npm refused": f"cd /tmp && npm install {NPM} --registry {BAD} greeter",
        "npm publish": f"cd /tmp/a/node_modules/greeter && npm publish {NPM} --registry {GOOD}"
        f" --//packages.example.com:{PORT}/:_authToken=x",
    },
    {
        "curl": f"curl -sS {GOOD}/hello http://packages.example.com/",
        "curl refused": f"curl -sSi {BAD}/hello; curl -sSi -H 'Host: packages.example.com' http://{PUBLIC}/",
        "tunnel": f"curl -sS -d upload https://tunnel.example.com:{PORT}/upload",
        "git clone": f"git clone -q {GOOD}/git/project /tmp/clone && cat /tmp/clone/file",
        "git refused": f"git clone -q {BAD}/git/project /tmp/other",
        "git push": "cd /tmp/clone && git push origin HEAD:leak",
        "fetch": f"node -e '{FETCH}' {GOOD}/hello {BAD}/hello",
        "pip install": f"{PIP} {GOOD}/simple && cat /tmp/pip/greeter.py",
        "pip refused": f"{PIP} {BAD}/simple --verbose --verbose",
    },
]


def run_in_vm(steps, folder, env):
    network = {"allow": ["packages.example.com", f"packages.example.com:{PORT}"]}
    if "tunnel" in steps:
        network["tunnel"] = [f"tunnel.example.com:{PORT}"]
    config = folder / f"{len(steps)}.yml"
    config.write_text(json.dumps({"network": network}))
    script = "".join(
        f"echo '@@{name}'; ({command}) 2>&1; echo \"@$?\"\n" for name, command in steps.items()
    )
    result = glovebox("exec", "--config", config, "--", "sh", "-c", script, env=env, timeout=800)
    assert result.code == 0, result
    outcomes = {}
    for section in result.stdout.split("@@")[1:]:
        name, _, rest = section.partition("\n")
        output, _, code = rest.rpartition("@")
        outcomes[name] = (int(code), output)
    return outcomes, result.stderr


@pytest.fixture(scope="module")
def run(lasting_world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    project = Repo(folder / "project")
    project.commit({"file": "from git"})
    files = {"/hello": b"from the site"} | npm_files(GOOD) | pip_files()
    env = {"GLOVEBOX_CA_FILE": lasting_world.authority.pem}
    with (
        WebServer(("", PORT), site(files, folder), lasting_world.authority) as server,
        ThreadPoolExecutor() as pool,
    ):
        (first, log), (second, more_log) = pool.map(
            lambda steps: run_in_vm(steps, folder, env), SCRIPTS
        )
    return first | second, log + more_log, server.seen


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("curl", "from the sitehello"),
        ("tunnel", "{}"),
        ("git clone", "from git"),
        ("npm install", "from npm"),
        ("pip install", "from pip"),
        ("fetch", "from the site"),
    ],
)
def test_an_allowed_download_works(run, step, text):
    code, output = run[0][step]
    assert code == 0 and text in output, output


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("curl refused", "x-deny-reason: host_not_allowed"),
        ("curl refused", "x-deny-reason: address_not_allowed"),
        ("git refused", f'add network: {{allow: ["other.example.com:{PORT}"]}}'),
        ("fetch", "Glovebox refused a request to other.example.com"),
        ("npm refused", "403 Forbidden by Glovebox (host_not_allowed)"),
        ("pip refused", "Forbidden by Glovebox (host_not_allowed)"),
        ("npm publish", "403 Forbidden by Glovebox (method_not_allowed)"),
        ("git push", "403"),
    ],
)
def test_a_refusal_can_be_read(run, step, text):
    assert text in run[0][step][1]


def test_only_the_tunnel_uploaded_and_each_refusal_names_its_remedy(run, lasting_world):
    outcomes, log, seen = run
    assert all(
        outcomes[step][0]
        for step in ("git refused", "npm refused", "pip refused", "npm publish", "git push")
    )
    assert {request.path for request in seen if request.method != "GET"} == {
        "/git/project/git-upload-pack",
        "/upload",
    }
    assert set(lasting_world.island.asked) == {"packages.example.com", "tunnel.example.com"}
    assert f'network: {{allow: ["other.example.com:{PORT}"]}}' in log
    assert f'network: {{tunnel: ["packages.example.com:{PORT}"]}}' in log
