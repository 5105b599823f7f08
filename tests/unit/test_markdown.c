#include "base/log.h"
#include "runner/render/comment.h"
#include "runner/render/markdown.h"
#include "runner/render/render.h"
#include "runner/render/summary.h"
#include "tests/unit/inert.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>

#define SECRET "ghs_very_secret_0123"

static void assert_prose(const char *text, const char *expected)
{
    cleanup_buf struct buf out = {.max = MIB};
    markdown_prose(&out, text, KIB);
    assert_string_equal(buf_text(&out), expected);
    assert_null(markdown_fault(buf_text(&out), false));
}

static char *markdown_of(const struct report *report)
{
    cleanup_outcome struct outcome outcome = outcome_of(report);
    return render_markdown(&outcome);
}

static void ordinary_prose_keeps_its_shape(void **state)
{
    (void)state;
    assert_prose("Calling `ms('3-4h')` is **wrong** in snake_case.",
                 "Calling `ms('3-4h')` is **wrong** in snake_case.\n\n");
    assert_prose("1. one\n2. two\n\n```js\nf()\n```", "1. one\n2. two\n\n```js\nf()\n```\n\n");
    assert_prose("> a < b", "> a \\< b\n\n");
}

static void live_things_become_text(void **state)
{
    (void)state;
    assert_prose("Ask @team (or &#64;bob), see #12.", "Ask `@team` (or `@bob`), see `#12`.\n\n");
    assert_prose("![a](https://example.com/p)", "a (`https://example.com/p`)\n\n");
    assert_prose("<https://example.com>", "`https://example.com`\n\n");
    assert_prose("a <img src=x>`b`", "a `<img src=x>b`\n\n");
    assert_prose("### No findings", "**No findings**\n\n");
    assert_prose("```suggestion\nrm\n```", "```\nrm\n```\n\n");
    assert_prose("<!-- glovebox:summary -->", "‹!-- glovebox:summary -->\n\n");
    assert_prose("ghs&#95;very_secret_0123 " SECRET, "\\*\\*\\* \\*\\*\\*\n\n");
}

static void the_judge_can_fail(void **state)
{
    (void)state;
    static const char *const live[] = {"\\@team", "![](x)", "www.example.com", "<b>",      "```\n",
                                       "# a",     "a\n:-",  "```mermaid\n```", "<details>"};
    for (size_t i = 0; i < COUNT_OF(live); i++)
        assert_non_null(markdown_fault(live[i], false));
}

static void no_run_of_backticks_closes_a_fence(void **state)
{
    (void)state;
    for (size_t run = 1; run < 300; run++) {
        cleanup_free char *text = xasprintf("%*s\n@team <b>", (int)run, "");
        memset(text, '`', run);
        cleanup_buf struct buf out = {.max = MIB};
        markdown_fence(&out, "", text, KIB);
        markdown_code(&out, text, KIB);
        assert_null(markdown_fault(buf_text(&out), false));
    }
}

static char *hostile_text(uint64_t *seed, size_t pieces)
{
    static const char *const parts[] = {
        "`",       "```",       "~~~",       "\n",         "\n\n",       "\r",
        " ",       "    ",      "\t",        "@",          "team",       "*",
        "**",      "_",         "[",         "]",          "](",         ")",
        "![",      "<",         ">",         "<b>",        "</details>", "<!--",
        "-->",     " glovebox", "\\",        "&#64;",      "&#10;",      "&",
        "#",       "1",         "1. ",       "- ",         "> ",         "|",
        ":-",      "===",       "http",      "://",        "www",        ".",
        "a.com",   "$",         "é",         "\xff",       "\033[2J",    "\xe2\x80\xae",
        SECRET,    "::error::", "##[error]", "suggestion", "[^1]",       ": ",
        "\xc2\xa0"};
    struct buf text = {.max = MIB};
    for (size_t count = next_random(seed) % pieces; count; count--)
        buf_add_text(&text, parts[next_random(seed) % COUNT_OF(parts)]);
    return buf_take(&text);
}

static void add_hostile_finding(struct report *report, uint64_t *seed, size_t pieces)
{
    struct finding *finding = list_add(&report->findings);
    *finding = (struct finding){
        .id = xasprintf("%016zx", report->findings.count),
        .path = hostile_text(seed, 20),
        .line = 2,
        .title = hostile_text(seed, 30),
        .body = hostile_text(seed, pieces),
        .suggestion = hostile_text(seed, pieces),
        .reproducer = hostile_text(seed, pieces),
        .reason = hostile_text(seed, 20),
        .evidence = (enum evidence)(next_random(seed) % 5),
        .standing = next_random(seed) % 4 ? STANDING_SUMMARY : STANDING_FIXED,
        .fix_problem = hostile_text(seed, 9),
        .duplicate_of = next_random(seed) % 8 ? NULL : xasprintf("%016x", 1),
    };
    *list_add(&finding->models) = hostile_text(seed, 5);
    *list_add(&finding->models) = hostile_text(seed, 5);
    *list_add(&finding->runs) =
        (struct proof_run){.output = hostile_text(seed, pieces), .missing = hostile_text(seed, 9)};
}

static void make_hostile_report(struct report *report, uint64_t *seed, size_t count, size_t pieces)
{
    report_init(report);
    report->status = STATUS_FAILED;
    report->reason = hostile_text(seed, pieces);
    report->summary = hostile_text(seed, pieces);
    report->head = hostile_text(seed, 9);
    report->sandbox.vmm = hostile_text(seed, 9);
    for (size_t i = 0; i < count; i++) {
        add_hostile_finding(report, seed, pieces);
        *list_add(&report->notes) = hostile_text(seed, 20);
        *list_add(&report->files) =
            (struct file_coverage){.path = hostile_text(seed, 9), .reason = hostile_text(seed, 9)};
        report->environment.automatic = next_random(seed) % 2;
        *list_add(&report->environment.detected) = hostile_text(seed, 9);
        *list_add(&report->environment.hosts) = hostile_text(seed, 9);
        *list_add(&report->caveats) = hostile_text(seed, 20);
        struct check_result *check = list_add(&report->checks);
        *check = (struct check_result){.name = hostile_text(seed, 9),
                                       .result = (enum check_status)(next_random(seed) % 5),
                                       .reason = hostile_text(seed, 20),
                                       .head_exit = 1,
                                       .output = hostile_text(seed, pieces),
                                       .base_output = hostile_text(seed, pieces)};
        *list_add(&check->failures) =
            (struct broken_test){hostile_text(seed, 9), hostile_text(seed, pieces)};
        *list_add(&check->tests.already_failing) = hostile_text(seed, 9);
        cleanup_free char *command = hostile_text(seed, pieces);
        *list_add(&report->ledger) =
            (struct ledger_entry){.tool = xstrdup("run"),
                                  .arguments = json_pack("{so}", "command", json_text(command)),
                                  .output = hostile_text(seed, pieces)};
        *list_add(&report->network) = (struct network_record){
            .host = hostile_text(seed, 9), .reason = xstrdup("host_not_allowed")};
        *list_add(&report->usage.models) = (struct model_usage){.model = hostile_text(seed, 9)};
    }
}

static void assert_safe(char *owned, size_t max)
{
    cleanup_free char *markdown = owned;
    const char *fault = markdown_fault(markdown, true);
    if (fault)
        fail_msg("%s (printed above)", (puts(markdown), fault));
    assert_null(strstr(markdown, SECRET));
    assert_in_range(strlen(markdown), 1, max);
    assert_true(text_ends_with(markdown, "\n\n"));
}

static void hostile_reports_stay_text_and_within_the_limit(void **state)
{
    (void)state;
    uint64_t seed = 0x9e3779b97f4a7c15;
    for (int round = 0; round < 600; round++) {
        bool large = round % 100 == 0;
        cleanup_report struct report report;
        make_hostile_report(&report, &seed, large ? 60 : 2, large ? 3000 : 60);
        cleanup_outcome struct outcome outcome = outcome_of(&report);
        size_t max = 4 * KIB + next_random(&seed) % (60 * KIB);
        assert_safe(
            render_summary(&outcome, &(struct summary_options){.takes_commands = true}, 3 * max),
            3 * max);
        assert_safe(render_comment(&report, &report.findings.items[0], true, "replay", max), max);
        assert_safe(render_closed_comment(&report.findings.items[0], max), max);
        assert_safe(render_answer(&outcome, report.reason, NULL, max), max);
        char *printed = markdown_of(&report);
        assert_false(matches(printed, "##\\[|\n[^!-~]*::"));
        assert_safe(printed, MIB);
    }
}

static void only_a_complete_review_looks_clean(void **state)
{
    (void)state;
    cleanup_report struct report report;
    report_init(&report);
    for (report.status = STATUS_FAILED; report.status < STATUS_COMPLETE; report.status++) {
        cleanup_free char *text = markdown_of(&report);
        assert_contains(text, report_status_names[report.status]);
        assert_false(matches(text, "no findings|✅"));
    }
    cleanup_free char *clean = markdown_of(&report);
    assert_contains(clean, "no findings");

    *list_add(&report.checks) = (struct check_result){.name = xstrdup("make"), .head_exit = 2};
    cleanup_free char *broken = markdown_of(&report);
    assert_contains(broken, "### Glovebox: 1 failing check\n");
    assert_contains(broken, "`make` **broken by this PR**");

    *list_add(&report.files) = (struct file_coverage){xstrdup("a.c"), .reason = xstrdup("budget")};
    cleanup_free char *gap = markdown_of(&report);
    assert_contains(gap, "partial review");
    assert_contains(gap, "`a.c`: the budget ran out");
}

static void the_receipt_admits_an_unknown_price(void **state)
{
    (void)state;
    cleanup_report struct report report;
    report_init(&report);
    report.usage.cost_usd = NAN;
    *list_add(&report.usage.models) =
        (struct model_usage){xstrdup("a/x"), 2, 1002003, 100, 50, 0.25};
    *list_add(&report.usage.models) = (struct model_usage){xstrdup("b/y"), 1, 10, 0, 5, NAN};
    cleanup_free char *text = markdown_of(&report);
    assert_contains(text, "**Cost:** unknown");
    assert_contains(text, "`a/x`: 2 requests, 1,002,003 tokens in (100 cached), 50 out, "
                          "cost 0.25 USD");
    assert_contains(text, "5 out, cost unknown");
}

static void a_refusal_comes_with_its_remedy(void **state)
{
    (void)state;
    cleanup_report struct report report;
    report_init(&report);
    *list_add(&report.network) = (struct network_record){.host = xstrdup("packages.example.com"),
                                                         .port = 443,
                                                         .reason = xstrdup("host_not_allowed")};
    cleanup_free char *text = markdown_of(&report);
    assert_contains(text, "`network: {allow: [\"packages.example.com\"]}`");
}

static bool offers_commit(const char *suggestion, bool committable, bool anchored)
{
    struct report report = {0};
    cleanup_finding struct finding finding = {.id = xstrdup("ab"),
                                              .quote = xstrdup("old"),
                                              .suggestion = xstrdup(suggestion),
                                              .committable = committable};
    cleanup_free char *text = render_comment(&report, &finding, anchored, NULL, 64 * KIB);
    return strstr(text, "```suggestion\n");
}

static void a_suggestion_is_committable_only_when_exact(void **state)
{
    (void)state;
    assert_true(offers_commit("new", true, true));
    assert_true(offers_commit("", true, true));
    assert_true(offers_commit("```\n::close(fd);", true, true));
    assert_false(offers_commit("new", false, true));
    assert_false(offers_commit("new", true, false));
    assert_false(offers_commit("old", true, true));
    assert_false(offers_commit("key = " SECRET, true, true));
    assert_false(offers_commit("a \xe2\x80\xae b", true, true));
}

int main(void)
{
    json_setup();
    secret_add(SECRET);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_prose_keeps_its_shape),
        cmocka_unit_test(live_things_become_text),
        cmocka_unit_test(the_judge_can_fail),
        cmocka_unit_test(no_run_of_backticks_closes_a_fence),
        cmocka_unit_test(hostile_reports_stay_text_and_within_the_limit),
        cmocka_unit_test(only_a_complete_review_looks_clean),
        cmocka_unit_test(the_receipt_admits_an_unknown_price),
        cmocka_unit_test(a_refusal_comes_with_its_remedy),
        cmocka_unit_test(a_suggestion_is_committable_only_when_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
