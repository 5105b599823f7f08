/* The verdict at the top of the page, and how much testing stands behind it. */
#include "base/text.h"
#include "runner/render/html/sections.h"
#include "runner/report/preview.h"
#include "runner/report/tested.h"
#include "runner/report/wording.h"

#include <inttypes.h>

enum { SHORT_COMMIT = 10, SENTENCES_SHOWN_MAX = 100 };

char *html_verdict_words(const struct outcome *outcome)
{
    static const char *const unfinished[] = {[STATUS_FAILED] = "Review failed",
                                             [STATUS_PARTIAL] = "Partial review",
                                             [STATUS_SKIPPED] = "Review skipped"};
    static const char *const finished[] = {[VERDICT_INCONCLUSIVE] = "Inconclusive",
                                           [VERDICT_FINDINGS] = "",
                                           [VERDICT_CLEAN] = "No findings"};
    const char *state = outcome->status == STATUS_COMPLETE ? finished[outcome->verdict]
                                                           : unfinished[outcome->status];
    cleanup_free char *counts = wording_counts(outcome);
    return xasprintf("%s%s%s", state, *state && *counts ? ": " : "", counts);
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

/* With nothing else to report they are the verdict's reason. Otherwise findings come first. */
static bool caveats_lead(const struct outcome *outcome)
{
    return outcome->verdict != VERDICT_FINDINGS;
}

void html_add_verdict(struct html *html, const struct page *page)
{
    static const char *const signs[] = {[TONE_CLEAN] = "✓", [TONE_WARNING] = "!", [TONE_BAD] = "✕"};
    const struct outcome *outcome = page->outcome;
    bool is_blocked = outcome->blocks.count && !page->report->leaves_check;
    enum tone tone = is_blocked                          ? TONE_BAD
                     : outcome->verdict == VERDICT_CLEAN ? TONE_CLEAN
                                                         : TONE_WARNING;
    cleanup_free char *words = html_verdict_words(outcome);
    cleanup_free char *blocks = outcome_blocks_in_words(outcome);
    cleanup_free char *sentence = xasprintf("%s.", blocks);
    add_subject(html, page->report);
    html_markup(html,
                "<div class=\"verdict %s\"><span class=\"sign\" aria-hidden=\"true\">%s</span>"
                "<div><h1>%s</h1>\n",
                tone_classes[tone], signs[tone], words);
    if (is_blocked)
        add_labelled(html, BLOCKS_MERGE, sentence);
    else if (!*blocks && !page->report->shard)
        html_markup(html, "<p><b>" LETS_MERGE ".</b>%s</p>\n",
                    outcome->is_only_read ? " " ONLY_READ : "");
    if (outcome->status != STATUS_COMPLETE)
        add_labelled(html, "Why", text_or(outcome->reason, "no reason was given"));
    if (caveats_lead(outcome))
        add_sentences(html, "Caveat", &outcome->caveats, "caveat");
    html_markup(html, "</div></div>\n");
    if (page->report->plan) {
        cleanup_free char *plan = preview_describe(page->report);
        html_block(html, plan);
    }
}

void html_add_tested(struct html *html, const struct page *page)
{
    cleanup_strings struct strings sentences = {0};
    tested_sentences(&sentences, page->report);
    list_each (sentence, &sentences) {
        html_markup(html, "<p>");
        html_sentence(html, *sentence);
        html_markup(html, "</p>\n");
    }
    if (!caveats_lead(page->outcome))
        add_sentences(html, "Caveat", &page->outcome->caveats, "caveat");
    add_sentences(html, "Note", &page->report->notes, "note");
}
