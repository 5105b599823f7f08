"""`--format html`, as Chromium shows it."""

import json
import re

import pytest

from support.browser import Browser
from support.pages import (
    ACTIVE,
    HOSTILE,
    KEY,
    changed_file,
    finding,
    full_report,
    plain_report,
    render,
    step,
    with_text,
)
from support.stored import each_release

SCHEMES = ("light", "dark")
OWN_ELEMENTS = """a article b bdi blockquote br code dd details div dl dt em h1 h2 h3 i li main nav
    ol p pre rect section span strong summary svg ul"""
OWN_ATTRIBUTES = "aria-hidden aria-label class height href id open start tabindex width x"
RGB = r"(colour => colour.match(/[\d.]+/g).map(Number))"
IS_GREEN = f"""['color', 'backgroundColor', 'borderLeftColor', 'fill']
    .map(name => {RGB}(getComputedStyle(e)[name])).some(([r, g, b]) => g > r + 8 && g > b + 8)"""
# As WCAG 2 defines it, against the nearest background that is not transparent.
CONTRAST = f"""{{
    let ground = e;
    while ({RGB}(getComputedStyle(ground).backgroundColor)[3] === 0) ground = ground.parentElement;
    const light = [getComputedStyle(e).color, getComputedStyle(ground).backgroundColor].map(c => {{
        const [r, g, b] = {RGB}(c).map(v => v / 255)
            .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    }});
    return Math.max(...light) / Math.min(...light);
}}"""
WORDS = r"e.textContent.replace(/\s+/g, ' ').trim()"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(*reports, **screen):
        path = render(tmp_path, *reports)
        browser.open(path, **screen)
        return path

    return show


def words(browser, selector):
    return browser.each(selector, WORDS)


def requested(browser):
    return [event["request"]["url"] for event in browser.reported("Network.requestWillBeSent")]


def test_findings_stand_under_their_lines_with_their_proof(browser, show):
    show(full_report())
    assert words(browser, "h1") == ["Partial review: 3 findings, 1 failing check"]
    assert "Caveat: The detected build failed." in words(browser, "#tested p")
    line_above = "[...e.previousElementSibling.children].map(cell => cell.textContent)"
    assert browser.each("#changes .finding", f"[e.id, ...{line_above}]") == [
        ["finding-2", "10", "", "−", "    assert count >= 0"],
        ["finding-1", "", "10", "+", "    count += 1"],
    ]
    assert words(browser, ".fault code") == [
        "assert count >= 0",
        "count = items // size",
        "count += 1",
    ]
    assert words(browser, "#finding-1 .sides > div") == [
        "Base exit 0 got 2 pages",
        "Head exit 1 got 3 pages",
        "Head with the fix exit 0 got 2 pages again",
    ]
    assert len(set(browser.each("#finding-1 .sides > div", "e.offsetTop"))) == 1
    assert browser.each("#findings .finding", "[e.id, e.checkVisibility()]") == [
        ["finding-3", True],
        ["finding-4", False],
        ["finding-5", False],
    ]
    assert all(browser.each("a", "!!document.querySelector(e.getAttribute('href'))"))


def test_the_tests_the_timeline_the_network_and_the_cost(browser, show):
    show(full_report())
    unit, lint = words(browser, "#checks .card")
    assert "broke: 1test_full_page" in unit and "fixed: 1test_empty" in unit and "3 != 2" in unit
    assert unit.endswith("Base exit 1 1 failed Head exit 1 2 failed") and "passed" in lint
    setup, batch = words(browser, ".track > summary")
    assert setup.startswith("Setup and checks")
    assert batch.startswith("batch 1 stopped at a limit 2 calls in 2 turns")
    steps = words(browser, ".track:last-of-type :is(.message, li summary)")
    expected = ["I will try", "run bc", "Conclude now.", "It is wrong.", "finish Done."]
    assert all(part in text for part, text in zip(expected, steps, strict=True)), steps
    assert "base exit 127 could not run at 15.0 s, took 2.5 s" in steps[1]
    refused, allowed = words(browser, "#network li")
    assert refused.startswith("refused tracker.example.com")
    assert refused.endswith('add network: {allow: ["tracker.example.com"]}')
    assert allowed.endswith("31 requests · 9,000 bytes up, 1,234,567 down")
    assert words(browser, "#cost dd")[0] == "0.25 USD · 52,000 tokens in (40,000 cached), 900 out"


def test_the_first_screen_of_a_phone_says_what_blocks_and_shows_a_finding(browser, show):
    show(full_report() | {"config": {"review": {"fail_on": "high"}}}, width=360, height=640)
    assert "2 findings are high or worse" in words(browser, ".verdict p")[0]
    assert browser.each(".entry", "e.getBoundingClientRect().bottom")[0] < 640
    assert browser.each(".finding.blocking", "e.id") == ["finding-3", "finding-1"]
    assert not any(browser.each("#timeline, #network, #cost, #run", "e.checkVisibility()"))


def test_long_outputs_show_where_they_differ(browser, show):
    start = "".join(f"same {number}\n" for number in range(100))
    runs = [{"side": side, "exit": 0, "output": start + side} for side in ("base", "head")]
    show(plain_report(findings=[finding(1, runs=runs)]))
    assert browser.each("#finding-1 .sides pre") == [
        "same 98\nsame 99\nbase",
        "same 98\nsame 99\nhead",
    ]
    assert "same 0\n" in browser.each("#finding-1 .common pre")[0]


def test_commands_keep_their_spaces_and_the_replay_is_selected_whole(browser, show):
    ledger = [step("batch 1", "run", 1, 1, 0, command="echo 'a   b'")]
    show(plain_report(findings=[finding(1, reproducer="./t")], ledger=ledger, shard="1/1"))
    browser.unfold_all()
    assert browser.each(".steps summary code", "e.innerText") == ["echo 'a   b'"]
    assert browser.each(".command", "[e.textContent, getComputedStyle(e).userSelect]") == [
        ["glovebox replay report.json 0000000000000001", "all"]
    ]


@pytest.mark.parametrize(
    "name, result",
    [("second opinion", f"Recorded for {1:016x}. Done."), (f"second opinion on {1:016x}", "")],
)
def test_a_second_opinion_links_to_its_finding_and_gives_its_result(browser, show, name, result):
    verdict = step(name, "verdict", 1, 1, None, result, keep=False, reason="It is meant.")
    show(plain_report(findings=[finding(1, disposition="dropped")], ledger=[verdict]))
    assert words(browser, ".track .entry") == ["rejected Fault 1 It is meant."]
    assert browser.each(".track .entry a", "e.getAttribute('href')") == ["#finding-1"]


def test_a_models_recipe_and_what_it_leaves_out(browser, show):
    recipe = "checks:\n  - run: pytest --ignore tests/test_mail.py\n"
    trial = {"passed": 40, "failed": 1, "left_out": ["tests/test_mail.py"], "remark": "No server."}
    show(plain_report(environment={"auto": True, "recipe": recipe, "recipe_trial": trial}))
    assert "leaves out tests/test_mail.py" in words(browser, "#tested")[0]
    assert all(part in words(browser, "#recipe")[0] for part in ("40 of 41 tests", "No server."))
    assert browser.each("#recipe pre", "e.textContent.trim()") == [recipe.strip()]


def test_conversations_of_one_name_keep_their_own_calls(browser, show):
    def shard(number, *commands):
        ledger = [step("batch 1", "run", 1, 1, 0, command=command) for command in commands]
        talk = {"name": "batch 1", "ending": "finished", "started": 3 - number}
        talks = [talk | {"calls": len(ledger)}]
        return plain_report(shard=f"{number}/2", ledger=ledger, conversations=talks)

    show(shard(1, "a", "b"), shard(2, "c"))
    commands = "[...e.querySelectorAll('li summary code')].map(code => code.textContent)"
    assert browser.each(".track", commands) == [["c"], ["a", "b"]]


VERDICTS = [
    ({}, "No findings"),
    ({"caveats": ["A step failed."]}, "Inconclusive"),
    ({"files": [{"path": "a.lock", "reason": "generated"}]}, "Inconclusive"),
    ({"files": [{"path": "a.c", "reason": "budget"}], "verdict": "clean"}, "Partial review"),
    ({"status": "failed"}, "Review failed"),
    ({"status": "skipped"}, "Review skipped"),
    ({"findings": [finding(1, suggestion="a", fix_verified=True)]}, "1 finding"),
    ({"checks": [{"name": "Unit", "head_exit": 1, "base_exit": 0}]}, "1 failing check"),
]


@pytest.mark.parametrize("fields, heading", VERDICTS)
def test_nothing_is_green_unless_the_verdict_is_clean(browser, show, fields, heading):
    page = show(plain_report(**fields)).read_text()
    assert words(browser, "h1") == [heading]
    assert ("✓" in page) == ("No findings" in page) == (not fields)
    for scheme in SCHEMES:
        browser.set_screen(scheme=scheme)
        assert any(browser.each("body *", IS_GREEN)) == (not fields)


def test_hostile_text_in_every_field_stays_text(browser, show):
    path = show(with_text(full_report(), HOSTILE))
    browser.unfold_all()
    assert set(browser.each("body *", "e.localName")) <= set(OWN_ELEMENTS.split())
    names = {name for each in browser.each("body *", "e.getAttributeNames()") for name in each}
    assert names <= set(OWN_ATTRIBUTES.split())
    assert all(re.fullmatch(r"#[\w-]+", to) for to in browser.each("a", "e.getAttribute('href')"))
    assert len(words(browser, "h1")) == 1 and len(words(browser, "section > * > h2")) == 8
    assert requested(browser) == [path.as_uri()] and browser.reported("Log.entryAdded") == []

    assert all(ACTIVE in text for text in browser.each("section, .verdict, .subject"))
    unseen = {"U+001B", "U+0007", "U+000D", "U+0085", "U+202E", "U+2066", "U+200B", "U+E0041"}
    assert set(words(browser, ".unseen")) == unseen | {"U+000A"}
    text = browser.evaluate("document.documentElement.textContent")
    assert not re.search(f"[\x1b\x07\r\x85\u202e\u2066\u200b\U000e0041]|{KEY}", text)
    # A workflow may print the page, and its runner takes these for commands.
    assert not re.search(r"^\s*::|##\[", path.read_text(), re.MULTILINE)


def test_the_content_policy_would_stop_markup_that_got_through(browser, tmp_path):
    (tmp_path / "canary.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="7"/>')
    active = ACTIVE.replace("=canary", "=canary.svg") + '<p id="styled" style="order: 7">'
    path = render(tmp_path, plain_report())
    guarded = path.read_text().replace("</main>", f"{active}</main>")
    effects = """[document.title == 'ran', document.images[0].naturalWidth == 7,
        getComputedStyle(document.getElementById('styled')).order == 7]"""
    # The second page is the control: with no policy, the same markup does all three.
    for page, works in (guarded, False), (guarded.replace("Content-Security-Policy", "x"), True):
        path.write_text(page)
        browser.open(path)
        assert browser.evaluate(effects) == [works] * 3


def test_the_keyboard_reaches_and_works_everything(browser, show):
    show(full_report() | {"summary": "```\n" + "line\n" * 200 + "```"})
    count = len(browser.each("a, summary, pre[tabindex]"))
    for number in range(count):
        browser.press("Tab")
        (focused,) = browser.each(
            ":focus",
            """[[...document.querySelectorAll('a, summary, pre[tabindex]')].indexOf(e),
                getComputedStyle(e).outlineStyle, e.matches('details:not([open]) > summary')]""",
        )
        assert focused[:2] == [number, "solid"]
        if focused[2]:
            browser.press("Enter")
    assert browser.each("details:not([open])") == []

    browser.each(".entry a[href='#finding-1']", "e.focus()")
    browser.press("Enter")
    (top,) = browser.each("#finding-1:target", "e.getBoundingClientRect().top")
    assert 0 < top < 200


@pytest.mark.parametrize("scheme", SCHEMES)
def test_all_text_has_enough_contrast(browser, show, scheme):
    for report in with_text(full_report(), "\u202e"), plain_report():
        show(report, scheme=scheme)
        assert min(browser.each("main *:not(svg, rect)", CONTRAST)) >= 4.5
    (ground,) = browser.each("body", f"{RGB}(getComputedStyle(e).backgroundColor)")
    assert (max(ground) < 64) == (scheme == "dark")


@pytest.mark.parametrize("text", ["", HOSTILE], ids=["ordinary", "hostile"])
def test_nothing_is_cut_off_on_a_narrow_screen(browser, show, text):
    show(with_text(full_report(), text), width=320)
    browser.unfold_all()
    assert browser.evaluate("document.documentElement.scrollWidth") <= 320
    too_wide = "e.getBoundingClientRect().right > 320 ? e.outerHTML.slice(0, 200) : ''"
    assert set(browser.each("main *", too_wide)) == {""}
    assert len(set(browser.each("#finding-1 .sides > div", "e.offsetTop"))) == 3


def test_a_thousand_files(browser, show):
    patch = "@@ -0,0 +1,40 @@\n" + "".join(f"+line {number}\n" for number in range(1, 41))
    files = [changed_file(f"src/{number}.c", patch) for number in range(1000)]
    show(plain_report(files=files, findings=[finding(1, path="src/999.c")]))
    assert len(words(browser, ".file > summary")) == 1000
    assert browser.evaluate("document.querySelectorAll('.row').length") == 41000
    # Only the file with the finding is laid out, and the keyboard passes the others in one step.
    visible = "e.checkVisibility() ? e.textContent : ''"
    (first,) = filter(None, browser.each(".file > summary code", visible))
    assert first == "src/999.c" and browser.each("#changes #finding-1")
    browser.each("#changes > .group:last-child > summary", "e.focus()")
    browser.press("Enter")
    assert all(browser.each(".file > summary code", visible))


def test_a_flood_in_every_section_leaves_a_whole_page_that_says_what_it_left_out(tmp_path):
    noise = "\x7f" * 33000  # each is spelled out in 34 bytes
    page = render(
        tmp_path,
        plain_report(
            caveats=[f"{number}{noise}" for number in range(30)],
            findings=[finding(number, line=99, body=noise) for number in range(30)],
            checks=[{"name": "a", "head_exit": 0, "output": noise}] * 30,
            files=[changed_file(f"{number}.c", f"+{noise}\n") for number in range(30)],
            ledger=[step("batch 1", "run", 1, 1, 0, noise)] * 30,
            network=[{"host": noise}] * 30,
            usage={"models": [{"model": noise}] * 30},
            environment={"hosts": [noise] * 30},
        ),
    ).read_text()
    assert len(page) < 40 << 20 and "<h1>30 findings</h1>" in page and "<code>29.c</code>" in page
    left_out = set(re.findall(r"no room for \d+ more (\w+?)s?\.", page))
    assert left_out == {"caveat", "finding", "check", "line", "step", "host", "row", "item"}


@pytest.mark.parametrize("pattern", ["report-first.json", "report-later.json", "report-shard-*"])
@each_release
def test_a_report_of_a_release(browser, show, release, pattern):
    reports = [json.loads(path.read_text()) for path in sorted(release.glob(pattern))]
    show(*reports)
    titles = " ".join(words(browser, ".finding h3"))
    assert all(item["title"] in titles for report in reports for item in report["findings"])
    assert len(browser.each(".steps > li")) == sum(len(report["ledger"]) for report in reports)
    assert ("holds no diff" in words(browser, "#changes")[0]) == (release.name == "0.1.0")
    assert not any(browser.each("body *:not(#changes *)", IS_GREEN))
