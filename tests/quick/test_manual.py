"""The manual's links, examples and quoted messages, against the files and the real program."""

import re

import pytest
import yaml

from support.program import ROOT, glovebox

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
OPTION = re.compile(r"--[a-z][a-z-]*")
ACTION = yaml.safe_load((ROOT / "action/action.yml").read_text())
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    """The ids that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository, as a path and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def files_matching(*patterns):
    return [path for pattern in patterns for path in ROOT.glob(pattern)]


NOTES = files_matching("runner/**/README.md", "sandbox/**/README.md", "eval/*.md", "tests/lab/*.md")
SOURCES = files_matching(
    "base/*.[ch]",
    "runner/**/*.[ch]",
    "runner/**/*.sh",
    "sandbox/**/*.[ch]",
    "action/run",
    "action/bundle",
    "Makefile",
    "mk/*.mk",
    "scripts/*",
    "action/bundle",
    "scripts/check-libraries",
)


@pytest.mark.parametrize(
    "page", [*PAGES, *NOTES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_the_manual_links_to_every_design_note():
    assert set(NOTES) <= {path for page in PAGES for path, _ in links(page)}


def test_the_code_names_only_pages_that_exist():
    for path in [*SOURCES, *files_matching("packaging/*", "eval/*.py", "runner/**/*.yml")]:
        for page in re.findall(r"\bdocs/[\w-]+\.md", path.read_text()):
            assert (ROOT / page).exists(), path


def assert_valid(folder, settings, *flags):
    (folder / "settings.yml").write_text(settings)
    result = glovebox("validate", *flags, folder / "settings.yml")
    assert result.code == 0, result


def action_inputs(workflow):
    """The `with` of each step that uses Glovebox, in a workflow or a part of one."""
    for job in workflow.get("jobs", {"only": workflow}).values():
        for step in job.get("steps", []):
            if "/glovebox/action@" in step.get("uses", ""):
                yield step["with"]


@each_page
def test_examples_are_valid(page, tmp_path):
    """Each YAML example starts with a comment that says how to validate it."""
    for language, text in CODE_BLOCK.findall(page.read_text()):
        if language != "yaml" or text.startswith("# yaml-language-server:"):
            continue
        heading = text.partition("\n")[0]
        if heading == "# .github/glovebox.yml":
            assert_valid(tmp_path, text)
        elif heading == "# The operator's settings":
            assert_valid(tmp_path, text, "--operator")
        else:
            assert heading in ("# In a workflow", "# .github/workflows/glovebox.yml")
            for inputs in action_inputs(yaml.safe_load(text)):
                assert inputs.keys() <= ACTION["inputs"].keys()
                assert_valid(tmp_path, inputs.get("config", ""), "--operator")
            assert set(re.findall(r"\.outputs\.([\w-]+)", text)) <= ACTION["outputs"].keys()


@each_page
def test_commands_have_the_options_that_are_shown(page):
    pattern = r"(?:^|[`/ ])glovebox ((?:image )?[a-z]+)([^`#\n]*)"
    for command, arguments in re.findall(pattern, page.read_text(), re.MULTILINE):
        options = set(OPTION.findall(arguments.partition(" -- ")[0]))
        if options:
            usage = glovebox(*command.split(), "--help").stdout
            assert options <= set(OPTION.findall(usage)), command


@each_page
def test_make_has_the_targets_that_are_shown(page):
    rules = "".join(path.read_text() for path in files_matching("Makefile", "mk/*.mk"))
    targets = set(re.findall(r"^([\w-]+):", rules, re.MULTILINE))
    assert (
        set(re.findall(r"(?:^|`)make ([a-z][a-z0-9-]*)", page.read_text(), re.MULTILINE)) <= targets
    )


def test_every_input_and_output_is_described():
    text = (ROOT / "docs/action.md").read_text()
    assert [name for name in ACTION["inputs"] | ACTION["outputs"] if f"`{name}`" not in text] == []


def test_troubleshooting_quotes_real_messages():
    # Joins the string literals that the formatter has split over lines.
    source = re.sub(r'"\s+"', "", "".join(path.read_text() for path in SOURCES))
    first_cells = re.findall(
        r"^\| (`.*?`) \|", prose(ROOT / "docs/troubleshooting.md"), re.MULTILINE
    )
    quotes = re.findall(r"`(.*?)`", "".join(first_cells))
    pieces = [piece.strip() for quote in quotes for piece in quote.split("…")]
    assert pieces
    assert [piece for piece in pieces if piece not in source] == []
