"""`glovebox cost` counts each run once, and never passes a guess off as a total."""

import itertools
import json
import time

import pytest

from support.program import glovebox
from support.reviews import arguments_for
from support.stored import each_release


def used(model, dollars, tokens=1000):
    return {"model": model, "requests": 1, "input_tokens": tokens, "cost_usd": dollars}


@pytest.fixture
def report(tmp_path):
    numbers = itertools.count(1)

    def write(*models, started="2026-11-05T10:00:00Z", **fields):
        number = next(numbers)
        usage = {"models": models, "input_tokens": sum(model["input_tokens"] for model in models)}
        run = {"version": "0.2.0", "started": started, "seconds": number}
        content = {"schema": 1, "status": "complete", "repository": "octo/a", "usage": usage}
        path = tmp_path / f"{number}.json"
        path.write_text(json.dumps(content | {"run": run} | fields))
        return path

    return write


def cost(*paths):
    result = glovebox("cost", "--format", "json", *paths)
    assert result.code == 0, result
    return result.json


def merge(path, *shards):
    glovebox("publish", "--dry-run", "--report", path, *shards)
    return path


def column(rows, key, value="cost_usd"):
    return [(row[key], row[value]) for row in rows]


def test_totals_by_month_repository_and_model(report):
    paths = [
        report(used("x/big", 4), used("x/small", 0.5), started="2026-12-01T00:00:00Z"),
        report(used("x/big", 2), repository="Octo/A", started="2026-12-01T00:30:00+01:00"),
        report(used("x/small", 0.25), repository="octo/b"),
        report(repository=None, started="yesterday"),
    ]
    totals = cost(*paths)
    assert column(totals["months"], "month") == [("2026-11", 2.25), ("2026-12", 4.5), (None, 0)]
    assert column(totals["repositories"], "repository", "runs") == [
        ("octo/a", 2),
        ("octo/b", 1),
        (None, 1),
    ]
    assert column(totals["models"], "model") == [("x/big", 6), ("x/small", 0.75), (None, 0)]
    assert [row["cost_usd"] for row in totals["rows"]] == [2, 0.25, 4, 0.5, 0]
    assert (totals["total"]["runs"], totals["total"]["input_tokens"]) == (4, 4000)
    lines = [" ".join(line.split()) for line in glovebox("cost", *paths).stdout.splitlines()]
    assert "$4.50 1 2000 0 0 2026-12" in lines and lines[-1] == "Total: $6.75 for 4 runs."


def test_an_unknown_price_is_not_zero(report):
    paths = [report(used("x/big", 4), used("x/own", None, 70), used("x/ours", None, 7)), report()]
    total = cost(*paths)["total"]
    assert (total["cost_usd"], total["known_cost_usd"]) == (None, 4)
    assert (total["unpriced_runs"], total["unpriced_tokens"]) == (1, 77)
    text = glovebox("cost", *paths).stdout
    assert "Total: at least $4.00" in text and "77 tokens in 1 run" in text and "unknown" in text


def test_a_run_counts_once_and_its_twin_counts_too(report, tmp_path):
    one, twin = report(used("x/big", 4)), report(used("x/big", 4))
    totals = cost(one, one, merge(tmp_path / "again.json", one), twin)
    assert (totals["total"]["cost_usd"], totals["repeats"]) == (8, 2)


def test_shards_beside_the_reports_that_merge_them(report, tmp_path):
    first = report(used("x/big", 1), shard="1/2", started="2026-11-30T23:59:59Z")
    second = report(used("x/big", 2), shard="2/2", started="2026-12-01T00:00:01Z", head="a" * 40)
    repeated_job = report(used("x/big", 4), shard="2/2")
    merged = merge(tmp_path / "merged.json", first, second)
    merged_again = merge(tmp_path / "again.json", first, repeated_job)
    assert column(cost(merged)["months"], "month") == [("2026-11", 1), ("2026-12", 2)]
    assert cost(first, merged, second)["total"]["cost_usd"] == 3
    assert cost(merged, merged_again)["total"]["cost_usd"] == 7


@each_release
def test_reports_of_a_release(tmp_path, release):
    """The later report has the head and the usage of the two shards, but is another run."""
    stored = sorted(release.glob("report-*.json"))
    dollars = pytest.approx(sum(json.loads(p.read_text())["usage"]["cost_usd"] for p in stored))
    month = {"0.1.0": None, "0.2.0": "2027-01"}[release.name]
    assert column(cost(*stored)["months"], "month") == [(month, dollars)]
    text = glovebox("cost", *stored).stdout
    assert ("(not recorded)" in text) == ("The total may be wrong" in text) == (month is None)
    assert cost(*stored)["undated_runs"] == (0 if month else 3)
    merged = merge(tmp_path / "merged.json", *sorted(release.glob("report-shard-*.json")))
    totals = cost(*stored, merged, *stored)
    assert (totals["total"]["cost_usd"], totals["repeats"]) == (dollars, len(stored) + 2)


@pytest.mark.parametrize(
    "models, fields, message",
    [
        ([used("x/big", -5)], {}, "negative"),
        ([used("x/big", 1e308)], {}, "impossibly large"),
        ([used("x/big", 1, 2**52)], {}, "impossibly large"),
        ([used("x/big", 1)] * 65, {}, "more than 64 models"),
        ([], {"usage": {"cost_usd": 3}}, "not the sum"),
        ([], {"usage": {"output_tokens": 3}}, "not the sum"),
        ([], {"shards": [{"shard": "1/1", "usage": {"cost_usd": -1}}]}, "not the sum"),
        ([], {"schema": 2}, "upgrade Glovebox"),
    ],
)
def test_a_bad_report_gives_no_total(report, models, fields, message):
    bad = report(*models, **fields)
    result = glovebox("cost", report(used("x/big", 1)), bad, "absent.json")
    assert (result.code, result.stdout) == (2, ""), result
    assert all(text in result.stderr for text in (message, str(bad), "absent.json")), result


@pytest.mark.parametrize("name", ["text", "json"])
def test_names_stay_text(report, name):
    hostile = "\n::error::x\x1b]52;c;eA==\x07##[error]"
    text = glovebox("cost", "--format", name, report(used(hostile, 1), repository=hostile)).stdout
    assert "error" in text and not any(part in text for part in ("\n::", "\x1b", "\x07", "##["))


def test_a_real_report_says_when_and_with_which_version_it_ran(repo, tmp_path):
    repo.change({"a": "one\n"}, {"a": "two\n"})
    path = tmp_path / "report.json"
    months = {time.strftime("%Y-%m", time.gmtime())}
    glovebox(*arguments_for(repo), "--preview", "--report", path, env={"TZ": "UTC-14"})
    months.add(time.strftime("%Y-%m", time.gmtime()))
    assert json.loads(path.read_text())["run"]["version"] in glovebox("version").stdout
    assert cost(path)["months"][0]["month"] in months
