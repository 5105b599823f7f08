/* The top of the page: the verdict, and how much work stands behind it. */
#include "base/text.h"
#include "runner/render/html/sections.h"
#include "runner/report/commands.h"
#include "runner/report/lines_run.h"
#include "runner/report/preview.h"
#include "runner/report/wording.h"

#include <inttypes.h>

enum { SHORT_COMMIT = 10, SENTENCES_SHOWN_MAX = 100 };

struct totals {
    size_t reviewed;
    size_t unchanged;
    size_t gaps;
    size_t commands[PLACE_COUNT];
    size_t model_commands;
    size_t passed_checks;
    int64_t tests;
    size_t refused;
};

static struct totals totals_of(const struct report *report)
{
    struct totals totals = {0};
    list_each (file, &report->files) {
        totals.reviewed += file->reviewed;
        totals.unchanged += !file->reviewed && text_equal(file->reason, LEFT_OUT_UNCHANGED);
        totals.gaps += file_is_gap(file);
    }
    list_each (entry, &report->ledger) {
        totals.commands[ledger_place(entry)] += ledger_is_command(entry);
        totals.model_commands += ledger_is_command(entry) && text_equal(entry->tool, "run");
    }
    list_each (check, &report->checks) {
        totals.passed_checks += check->result == CHECK_PASSED;
        totals.tests = SMALLER(totals.tests + check->tests.total, INT32_MAX);
    }
    list_each (record, &report->network)
        totals.refused += !record->allowed;
    return totals;
}

char *html_verdict_words(const struct outcome *outcome)
{
    static const char *const unfinished[] = {[STATUS_FAILED] = "Review failed",
                                             [STATUS_PARTIAL] = "Partial review",
                                             [STATUS_SKIPPED] = "Review skipped"};
    struct buf words = {.max = KIB};
    if (outcome->status != STATUS_COMPLETE)
        buf_add_text(&words, unfinished[outcome->status]);
    else if (outcome->verdict != VERDICT_FINDINGS)
        buf_add_text(&words, outcome->verdict == VERDICT_CLEAN ? "No findings" : "Inconclusive");
    const char *separator = words.length ? ": " : "";
    size_t open = outcome->open_findings;
    size_t broken = outcome->broken_checks;
    if (open)
        buf_printf(&words, "%s%zu finding%s", separator, open, text_plural(open));
    if (broken)
        buf_printf(&words, "%s%zu failing check%s", open ? ", " : separator, broken,
                   text_plural(broken));
    return buf_take(&words);
}

static void add_commit(struct html *html, const char *before, const char *commit)
{
    if (text_is_hex(commit))
        html_markup(html, "%s<code>%.*s</code>", before, SHORT_COMMIT, commit);
}

static void add_subject(struct html *html, const struct report *report)
{
    html_markup(html, "<p class=\"subject\"><b>Glovebox</b>");
    if (report->repository) {
        html_markup(html, " · ");
        html_code(html, report->repository, HTML_LINE_MAX);
    }
    if (report->pr)
        html_markup(html, " · pull request %" PRId64, report->pr);
    add_commit(html, " · commit ", report->head);
    add_commit(html, " against ", report->base);
    const char *merge = merge_in_words(report->merge.state);
    if (merge) {
        cleanup_free char *before = xasprintf(", %s ", merge);
        add_commit(html, before, report->merge.target);
    }
    if (report->shard) {
        html_markup(html, " · only shard ");
        html_code(html, report->shard, HTML_LINE_MAX);
    }
    html_markup(html, "</p>\n");
}

static void add_labelled(struct html *html, const char *label, const char *sentence)
{
    html_markup(html, "<p><b>%s:</b> ", label);
    html_sentence(html, sentence);
    html_markup(html, "</p>\n");
}

static void add_sentences(struct html *html, const char *label, const struct strings *sentences,
                          const char *noun)
{
    size_t shown = 0;
    list_each (sentence, sentences)
        if (html_admit(html, &shown, SENTENCES_SHOWN_MAX))
            add_labelled(html, label, *sentence);
    html_omitted(html, sentences->count, shown, noun);
}

/* These change no verdict, but a reader should know them before trusting one. */
static void add_warnings(struct html *html, const struct report *report,
                         const struct totals *totals)
{
    if (report->impaired)
        html_markup(html, "<p>The model worked in a VM that lacked its setup or its network.</p>");
    if (totals->reviewed && !totals->model_commands)
        html_markup(html, "<p>The model ran no commands of its own.</p>");
    if (totals->reviewed && !report->checks.count)
        html_markup(html, "<p>None of the project’s checks or tests ran.</p>");
    if (totals->unchanged)
        html_markup(html, "<p>Files that are unchanged since an earlier review were not read "
                          "again, and this page does not show that review’s work.</p>");
}

static void add_banner(struct html *html, const struct outcome *outcome,
                       const struct totals *totals)
{
    static const char *const signs[] = {[TONE_CLEAN] = "✓", [TONE_WARNING] = "!", [TONE_BAD] = "✕"};
    enum tone tone = TONE_WARNING;
    if (outcome->verdict == VERDICT_CLEAN)
        tone = TONE_CLEAN;
    else if (outcome->verdict == VERDICT_FINDINGS || outcome->status == STATUS_FAILED)
        tone = TONE_BAD;
    cleanup_free char *words = html_verdict_words(outcome);
    html_markup(html,
                "<div class=\"verdict %s\"><span class=\"sign\" aria-hidden=\"true\">%s</span>"
                "<div><h1>%s</h1>\n",
                tone_classes[tone], signs[tone], words);
    if (outcome->status != STATUS_COMPLETE)
        add_labelled(html, "Why", text_or(outcome->reason, "no reason was given"));
    if (outcome->is_only_read)
        html_markup(html, "<p>" ONLY_READ "</p>");
    add_sentences(html, "Caveat", &outcome->caveats, "caveat");
    cleanup_strings struct strings remarks = {0};
    report_test_remarks(&remarks, outcome->report);
    list_each (remark, &remarks) {
        html_markup(html, "<p>");
        html_sentence(html, *remark);
        html_markup(html, "</p>");
    }
    add_warnings(html, outcome->report, totals);
    html_markup(html, "</div></div>\n");
}

/* A tile is a link with a name, a figure, and a line of detail. */
static void begin_tile(struct html *html, const char *section, const char *name, enum tone tone)
{
    html_markup(html, "<a class=\"tile %s\" href=\"#%s\"><span>%s</span> <b>", tone_classes[tone],
                section, name);
}

static void begin_detail(struct html *html)
{
    html_markup(html, "</b> <span>");
}

static void end_tile(struct html *html)
{
    html_markup(html, "</span></a>\n");
}

static void add_share(struct html *html, size_t part, size_t whole)
{
    html_count(html, (int64_t)part, NULL);
    html_markup(html, " of ");
    html_count(html, (int64_t)whole, NULL);
}

static void add_result_tiles(struct html *html, const struct outcome *outcome,
                             const struct totals *totals)
{
    const struct report *report = outcome->report;
    begin_tile(html, "findings", "Open findings", outcome->open_findings ? TONE_BAD : TONE_PLAIN);
    html_count(html, (int64_t)outcome->open_findings, NULL);
    begin_detail(html);
    if (report->findings.count > outcome->open_findings)
        html_markup(html, "%zu set aside", report->findings.count - outcome->open_findings);
    end_tile(html);

    enum tone tone = totals->passed_checks < report->checks.count ? TONE_WARNING : TONE_PLAIN;
    begin_tile(html, "checks", "Checks passed", outcome->broken_checks ? TONE_BAD : tone);
    add_share(html, totals->passed_checks, report->checks.count);
    begin_detail(html);
    if (totals->tests)
        html_count(html, totals->tests, "test");
    end_tile(html);

    begin_tile(html, "changes", "Files reviewed", totals->gaps ? TONE_WARNING : TONE_PLAIN);
    add_share(html, totals->reviewed, report->files.count);
    begin_detail(html);
    if (totals->gaps)
        html_markup(html, "%zu not reviewed", totals->gaps);
    else if (totals->reviewed < report->files.count)
        html_markup(html, "%zu left out", report->files.count - totals->reviewed);
    end_tile(html);
}

static void add_effort_tiles(struct html *html, const struct report *report,
                             const struct totals *totals)
{
    static const char *const places[] = {"on head", "on base", "on both"};
    const size_t *commands = totals->commands;
    begin_tile(html, "timeline", "Commands run", TONE_PLAIN);
    html_count(html, (int64_t)(commands[ON_HEAD] + commands[ON_BASE] + commands[ON_BOTH]), NULL);
    begin_detail(html);
    for (size_t place = 0, listed = 0; place < PLACE_COUNT; place++)
        if (commands[place])
            html_markup(html, "%s%zu %s", listed++ ? ", " : "", commands[place], places[place]);
    end_tile(html);

    begin_tile(html, "network", "Hosts allowed", totals->refused ? TONE_WARNING : TONE_PLAIN);
    html_count(html, (int64_t)(report->network.count - totals->refused), NULL);
    begin_detail(html);
    html_markup(html, "%zu refused", totals->refused);
    end_tile(html);

    begin_tile(html, "cost", "Cost", TONE_PLAIN);
    wording_add_dollars(&html->out, report->usage.cost_usd);
    begin_detail(html);
    html_count(html, report->usage.input_tokens + report->usage.output_tokens, "token");
    end_tile(html);
}

void html_add_verdict(struct html *html, const struct page *page)
{
    const struct report *report = page->report;
    struct totals totals = totals_of(report);
    add_subject(html, report);
    add_banner(html, page->outcome, &totals);
    html_markup(html, "<nav aria-label=\"Sections\">\n");
    add_result_tiles(html, page->outcome, &totals);
    add_effort_tiles(html, report, &totals);
    html_markup(html, "</nav>\n<div class=\"notes\">\n");
    add_sentences(html, "Note", &report->notes, "note");
    html_markup(html, "</div>\n");
    if (report->plan) {
        cleanup_free char *plan = preview_describe(report);
        html_block(html, plan);
    }
    if (text_is_blank(report->summary))
        return;
    html_markup(html, "<div class=\"said\"><p class=\"label\">In the model’s words</p>");
    html_prose(html, report->summary);
    html_markup(html, "</div>\n");
}
