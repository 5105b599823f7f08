"""The command on the page works on the files that a workflow uploads."""

import re
import shutil
from pathlib import Path

from support.boxes import emulation
from support.hosted import hosted_pull, lines
from support.program import glovebox


def test_the_command_on_a_shards_page_replays_its_report_in_a_clone(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        pr.push({"a.txt": lines("PROVEN-late")})
        step = pr.review("--shard", "1/1")
    clone = tmp_path / "clone"
    repo.git("clone", "-q", ".", clone)
    shutil.copy(step.outputs["report"], clone)
    page = Path(step.outputs["html"]).read_text()
    (command,) = re.findall(r'<pre class="command".*?>glovebox (.*)</pre>', page)
    result = glovebox(*command.split(), "--config", emulation(tmp_path), cwd=clone)
    assert "report-1.json" in command
    assert result.code == 0 and "As reported: regression" in result.stdout, result
