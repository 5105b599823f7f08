"""The network as real VMs and whole reviews see it."""

import hashlib
import json

from servers.models import call, script
from support.boxes import Sandbox
from support.gates import outcomes
from support.repos import Repo
from support.reviews import review

GET = "exec 3<>/dev/tcp/{0}/80; printf 'GET {1} HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"


def get(host, path="/"):
    """With bash alone, which starts quickly under emulation."""
    return f'bash -c "{GET.format(host, path)}"'


def test_clones_of_a_vm_frozen_in_mid_download_each_have_a_working_network(world, tmp_path):
    with Sandbox(tmp_path, network={"allow": ["a.example.com"]}) as sandbox:
        box = sandbox.start(light=False)
        endless = get("a.example.com", "/noise/100000")
        reader = "head -c 2000000; : >/flowing; cat; : >/ended"
        box.sh(
            f"{endless} 2>&1 | ({reader}) >/dev/null &\nuntil [ -e /flowing ]; do sleep 0.1; done"
        )
        frozen = box.freeze()
        for clone in [sandbox.clone(frozen) for _ in range(2)]:
            result = clone.run(
                f"until [ -e /ended ]; do sleep 0.1; done; {get('b.example.com')} >/dev/null\n"
                f"{get('a.example.com', '/noise/1')} | tail -c {1 << 20} | sha256sum"
            )
            assert result.output.startswith(hashlib.sha256(world.noise).hexdigest())
            assert result.decisions == 2


def test_a_refusal_reaches_the_model_the_report_and_the_summary(world, tmp_path):
    repo = Repo(tmp_path / "repo").change({"a.txt": "1\n"}, {"a.txt": "2\n"})
    remedy = 'network: {allow: ["b.example.com"]}'
    report = tmp_path / "report.json"
    model = script(call("run", command=f"{get('b.example.com')} >/dev/null"))
    result = review(repo, model, "--report", report, report_format="markdown")
    assert remedy in result.requests[-1].results[0], result
    assert remedy in result.stdout
    assert outcomes(json.loads(report.read_text())["network"]) == {
        ("b.example.com", 80, "host_not_allowed"): 1
    }
