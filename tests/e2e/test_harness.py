"""Files that a model writes once, for all of its reproducers."""

from servers.github import GitHub
from servers.models import ModelServer, call, script
from support.boxes import write_settings
from support.hosted import HostedPull
from support.program import glovebox
from support.reviews import PAGES_BASE, PAGES_HEAD, by_title, finding, finish

LIBRARY = "/tmp/harness/lib.sh"
CHECK = 'check() { got=$(./pages $1 10); [ $got = $2 ] || { echo "got $got"; exit 1; }; }'


def test_a_harness_serves_experiments_and_every_replay(repo, tmp_path):
    repo.change({"pages": PAGES_BASE}, {"pages": PAGES_HEAD})
    turns = [
        [
            call("write_file", path=LIBRARY, content="check() { :; }\n"),
            call("run", command=f"cat {LIBRARY}; seq 5000", side="both"),
            finding("Before", reproducer=f". {LIBRARY}; check 20 2"),
            call("write_file", path=LIBRARY, content=CHECK),
            finding("After", reproducer=f". {LIBRARY}; check 20 2", expect="got 3"),
            call("run", command=f"cat {LIBRARY}"),
            finish("Too soon."),
        ],
        finish("Seen."),
    ]
    config = ["--config", write_settings(tmp_path, review={"second_opinion": False})]
    with GitHub(repo) as hub, ModelServer(script(*turns)) as model:
        hub.open_pull("change")
        step = HostedPull(hub, model, tmp_path).review(*config)
        _, same, _, _, _, rewritten, held = model.requests[1].results
        assert "(5001 lines; " in same and "check() { :; }" in same and len(same) < 2500
        assert rewritten == f"exit code 0\n{CHECK}"
        assert "not finished" in held and step.report["summary"] == "Seen."
        evidence = {title: item["evidence"] for title, item in by_title(step.report).items()}
        assert evidence == {"Before": "refuted", "After": "regression"}

        replayed = glovebox("replay", "--pr", f"{hub.name}#7", *config, env=hub.env, cwd=tmp_path)
    assert replayed.code == 0 and "As reported: regression" in replayed.stdout, replayed
