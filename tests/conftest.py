import pytest

from support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """A test that could not run has shown nothing, so a skip is a failure."""
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
