"""The diffs that a report keeps for its page. A preview records them without a VM."""

import json

from servers.github import GitHub
from support.pages import changed_file, finding, plain_report
from support.program import glovebox
from support.reviews import arguments_for
from support.workflow import Workflow

PATCH_MAX = 256 << 10
PATCHES_MAX = 2 << 20


def lines(count):
    return "".join(f"line {number:020}\n" for number in range(count))


def diffs(report):
    return {item["path"]: item["diff"] for item in report["files"]}


def test_what_is_recorded_of_each_kind_of_file(repo):
    base = {"edited": "a\nb\n", "old": lines(9), "gone": "bye\n"}
    head = {"edited": "a\nc\n", "old": None, "moved": lines(9), "gone": None}
    head |= {"tool é": "#!/bin/sh\n", "picture.png": b"\x89PNG\0\0", "yarn.lock": "a\n"}
    found = diffs(glovebox(*arguments_for(repo.change(base, head)), "--preview").json)
    patch = "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    counts = {"added": 1, "deleted": 1, "lines_cut": 0}
    assert found["edited"] == {"patch": patch, "remarks": None} | counts
    assert (found["moved"]["patch"], found["moved"]["remarks"]) == ("", "(renamed from old)")
    assert found["gone"]["remarks"] == "(deleted)"
    assert found["tool é"]["remarks"] == "(new) (executable)"
    assert found["picture.png"] is None and found["yarn.lock"]["added"] == 1

    page = glovebox(*arguments_for(repo, report_format="html"), "--preview").stdout
    assert "<h1>Review skipped</h1>" in page and "Batch 1: " in page and "<code>bye</code>" in page


def test_large_files_share_the_room_and_hide_no_small_one(repo):
    files = {f"large{number}.c": f"{number}\n{lines(9000)}" for number in range(12)}
    repo.change({}, files | {"small.c": "a\n"})
    found = diffs(glovebox(*arguments_for(repo), "--preview").json)
    assert 0.99 * PATCHES_MAX < sum(len(diff["patch"]) for diff in found.values()) <= PATCHES_MAX
    assert found.pop("small.c")["patch"].endswith("+a\n")
    for diff in found.values():
        assert diff["patch"].endswith("\n") and 0 < diff["lines_cut"] < 4000
        assert diff["patch"].count("\n+") + diff["lines_cut"] == diff["added"] == 9001


def test_merged_shards_keep_the_limit_and_most_of_a_file_with_a_finding(tmp_path):
    patch = "@@ -0,0 +1,9000 @@\n" + f"+{'x' * 30}\n" * 9000
    for shard in 1, 2:
        files = [changed_file(f"{number}.c", patch) for number in range(16)]
        for other in files[shard - 1 :: 2]:
            other.update(reviewed=False, reason="other_shard", diff=None)
        report = plain_report(shard=f"{shard}/2", files=files, findings=[finding(1, path="15.c")])
        (tmp_path / f"{shard}.json").write_text(json.dumps(report))
    merged = glovebox("publish", "--dry-run", "--format", "json", *tmp_path.iterdir()).json
    sizes = {path: len(diff["patch"]) for path, diff in diffs(merged).items()}
    assert sum(sizes.values()) <= PATCHES_MAX and PATCH_MAX - 32 < sizes.pop("15.c") <= PATCH_MAX
    assert len(set(sizes.values())) == 1


def test_publish_shows_the_real_diff_and_posts_none(repo, tmp_path):
    with GitHub(repo.change({"a.txt": "one\n"}, {"a.txt": "two\n"})) as hub:
        hub.open_pull("change")
        pr = Workflow(hub, tmp_path)
        talk = {"name": "batch 1", "messages": [{"text": "thinking aloud"}]}
        forged = changed_file("a.txt", "@@ -1 +1 @@\n+forged\n", patch_id="0")
        step = pr.publish(files=[forged], conversations=[talk])
    assert diffs(step.report)["a.txt"]["patch"].endswith("-one\n+two\n")
    assert not {"files", "conversations"} & {k for k, v in pr.state["verdict"].items() if v}
