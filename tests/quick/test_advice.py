"""Nothing advises a setting that is already there."""

import pytest

from support.pages import plain_report, render, step


@pytest.mark.parametrize("auto", [False, True])
def test_auto_is_advised_only_where_it_is_off(tmp_path, auto):
    lacking = step("batch 1", "run", 1, 1, 127, "", command="cc a.c") | {"missing": "cc"}
    report = plain_report(checks=[], ledger=[lacking], environment={"auto": auto})
    page = render(tmp_path, report).read_text()
    assert "for want of" in page and "No check ran." in page
    assert page.count("Turn on") == (0 if auto else 1)


def test_checks_that_are_written_are_not_asked_for(tmp_path):
    report = plain_report(checks=[], config={"checks": [{"run": "make test"}]})
    page = render(tmp_path, report).read_text()
    assert "No check ran." in page and "Turn on" not in page
