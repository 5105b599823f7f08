/* The project's checks, the tests whose results changed, and the output of both sides. */
#include "base/text.h"
#include "runner/render/html/sections.h"

static const struct {
    enum tone tone;
    const char *words;
} results[] = {
    [CHECK_BROKEN] = {TONE_BAD, "broken by this change"},
    [CHECK_NOT_RUN] = {TONE_WARNING, "could not run"},
    [CHECK_INCONCLUSIVE] = {TONE_WARNING, "inconclusive"},
    [CHECK_ALREADY_BROKEN] = {TONE_WARNING, "already broken"},
    [CHECK_PASSED] = {TONE_PASSED, "passed"},
};

static void add_names(struct html *html, const char *label, const struct strings *names,
                      const char *noun)
{
    if (!names->count)
        return;
    html_markup(html, "<p class=\"label\">%s: %zu</p>", label, names->count);
    html_code_list(html, names, ITEMS_SHOWN_MAX, noun);
}

static void add_failures(struct html *html, const struct check_result *check)
{
    size_t count = 0;
    size_t shown = 0;
    list_each (failure, &check->failures) {
        count += failure->output != NULL;
        if (!failure->output || !html_admit(html, &shown, ITEMS_SHOWN_MAX))
            continue;
        html_markup(html, "<p class=\"label\">Output of ");
        html_code(html, failure->name, HTML_LINE_MAX);
        html_markup(html, "</p>");
        html_block(html, failure->output);
    }
    html_omitted(html, count, shown, "failure");
}

static void add_side(struct html *html, const char *name, int64_t exit, const char *output,
                     size_t skipped)
{
    html_markup(html, "<div><p class=\"label\">%s", name);
    if (exit != NO_VALUE)
        html_add_exit(html, exit);
    html_markup(html, "</p>");
    if (exit == NO_VALUE && text_is_blank(output))
        html_remark(html, "Not run.");
    else
        html_add_output(html, output, skipped);
    html_markup(html, "</div>\n");
}

static void add_check(struct html *html, const struct check_result *check)
{
    const struct test_names *tests = &check->tests;
    bool needs_attention = check->result < CHECK_ALREADY_BROKEN || tests->fixed.count ||
                           tests->flaky.count || tests->changed.count ||
                           check->edited_scripts.count;
    html_markup(html, "<details class=\"card\"%s><summary>", needs_attention ? " open" : "");
    html_code(html, check->name, HTML_LINE_MAX);
    html_badge(html, results[check->result].tone, "%s", results[check->result].words);
    if (check->flaky)
        html_badge(html, TONE_WARNING, "flaky");
    if (tests->total) {
        html_markup(html, "<span class=\"quiet\">");
        html_count(html, tests->total, "test");
        html_markup(html, "</span>");
    }
    html_markup(html, "</summary><div class=\"body\">\n");
    if (check->reason) {
        html_markup(html, "<p><b>Why:</b> ");
        html_sentence(html, check->reason);
        html_markup(html, ".</p>\n");
    }
    add_names(html, "Tests that this change broke", &tests->broken, "test");
    add_failures(html, check);
    add_names(html, "Tests that this change fixed", &tests->fixed, "test");
    add_names(html, "Tests that pass on the base and no longer run", &tests->missing, "test");
    add_names(html, "Changed expectations: tests whose old version fails on the new code",
              &tests->changed, "test");
    add_names(html, "New tests", &tests->new, "test");
    add_names(html, "New tests that pass on the base too", &tests->new_passing_on_base, "test");
    add_names(html, "Flaky tests", &tests->flaky, "test");
    add_names(html, "Tests that fail on the base too", &tests->already_failing, "test");
    add_names(html, "Files of this check that the change edits", &check->edited_scripts, "file");
    const char *const outputs[] = {check->base_output, check->output};
    size_t skipped = html_add_common_start(html, outputs, COUNT_OF(outputs));
    html_markup(html, "<div class=\"sides\">\n");
    add_side(html, "Base", check->base_exit, check->base_output, skipped);
    add_side(html, "Head", check->head_exit, check->output, skipped);
    html_markup(html, "</div></div></details>\n");
}

void html_add_checks(struct html *html, const struct page *page)
{
    const struct report *report = page->report;
    size_t shown = 0;
    for (enum check_status result = 0; result <= CHECK_PASSED; result++)
        list_each (check, &report->checks)
            if (check->result == result && html_admit(html, &shown, ITEMS_SHOWN_MAX))
                add_check(html, check);
    html_omitted(html, report->checks.count, shown, "check");
}
