/* The parts of the summary that need the whole report. */
#include "base/text.h"
#include "runner/render/checks.h"
#include "runner/render/comment.h"
#include "runner/render/dependencies.h"
#include "runner/render/environment.h"
#include "runner/render/markdown.h"
#include "runner/render/summary.h"
#include "runner/render/tried.h"
#include "runner/report/tested.h"
#include "runner/report/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_COMMIT = 7, NOTES_IN_VIEW_MAX = 3 };

/* One line: what the whole change does, what the latest push does, and which packages move. */
static void add_description(struct buf *out, const struct report *report,
                            const struct allowance *allowance)
{
    const struct description *earlier = &report->earlier_summary;
    size_t max = SMALLER(allowance->prose, SHORT_SUMMARY_MAX);
    size_t start = out->length;
    if (max && !text_is_blank(earlier->text)) {
        buf_add_text(out, "**The change**");
        if (text_is_hex(earlier->head) && !text_equal(earlier->head, report->head))
            buf_printf(out, " as of `%.*s`", SHORT_COMMIT, earlier->head);
        buf_add_text(out, ": ");
        markdown_line(out, earlier->text, max);
    }
    if (max && !text_is_blank(report->summary)) {
        buf_printf(out, "%s**%s:** ", out->length > start ? " " : "",
                   report_unchanged_files(report) ? "Latest push" : "The change");
        markdown_line(out, report->summary, max);
    }
    if (report->dependencies.count) {
        buf_add_text(out, out->length > start ? " " : "");
        dependencies_add_line(out, report, allowance);
    }
    if (out->length > start)
        buf_add_text(out, "\n\n");
}

/* Adds the notes from `first` to before `end`, each followed by `separator`. */
static void add_notes(struct buf *out, const struct strings *notes, size_t first, size_t end,
                      const char *separator, const struct allowance *allowance)
{
    for (size_t i = first; i < SMALLER(notes->count, end); i++) {
        buf_add_text(out, "**Note:** ");
        markdown_line(out, notes->items[i], 2 * allowance->line);
        buf_add_text(out, separator);
    }
}

static void add_files(struct buf *out, const struct report *report, bool gaps, const char *label,
                      const struct allowance *allowance)
{
    size_t count = 0;
    list_each (file, &report->files) {
        if (file->reviewed || file_is_gap(file) != gaps)
            continue;
        if (count++ == 0)
            buf_printf(out, "%s\n\n", label);
        if (count > allowance->items)
            continue;
        buf_add_text(out, "- ");
        markdown_code(out, file->path, allowance->line);
        buf_add_text(out, ": ");
        markdown_line(out, left_out_in_words(file->reason), allowance->line);
        buf_add_char(out, '\n');
    }
    comment_end_list(out, count, allowance->items);
    if (gaps && report_has_large_file(report))
        buf_add_text(out, LARGE_FILE_ADVICE "\n\n");
}

/* The line of configuration that ends a remedy is shown as code, ready to be copied. */
static void add_remedy(struct buf *out, const struct network_record *record,
                       const struct allowance *allowance)
{
    cleanup_free char *remedy = network_remedy(record);
    const char *setting = text_or(strstr(remedy, "network: {"), "");
    cleanup_free char *words = xstrndup(remedy, strlen(remedy) - strlen(setting));
    buf_add_text(out, ": ");
    markdown_line(out, words, 2 * allowance->line);
    buf_add_text(out, *setting ? " " : "");
    markdown_code(out, setting, 2 * allowance->line);
}

static void add_hosts(struct buf *out, const struct report *report, bool allowed,
                      const struct allowance *allowance)
{
    size_t count = 0;
    list_each (record, &report->network) {
        if (record->allowed != allowed || count++ >= allowance->items)
            continue;
        cleanup_free char *host = xasprintf("%s:%" PRId64, text_or(record->host, ""), record->port);
        buf_add_text(out, allowed ? "- Allowed " : "- **Refused** ");
        markdown_code(out, host, allowance->line);
        buf_printf(out, ", %" PRId64 " request%s", record->requests,
                   text_plural((size_t)record->requests));
        if (record->reason) {
            buf_add_text(out, ", ");
            markdown_code(out, record->reason, allowance->line);
        }
        if (!allowed || record->reason)
            add_remedy(out, record, allowance);
        buf_add_char(out, '\n');
    }
    comment_end_list(out, count, allowance->items);
}

static void add_network(struct buf *out, const struct report *report,
                        const struct allowance *allowance)
{
    if (!report->network.count)
        return;
    size_t allowed = 0;
    list_each (record, &report->network)
        allowed += record->allowed;
    buf_printf(out, "**Network:** %zu allowed, %zu refused\n\n", allowed,
               report->network.count - allowed);
    add_hosts(out, report, false, allowance);
    add_hosts(out, report, true, allowance);
}

static void add_sandbox(struct buf *out, const struct sandbox_summary *sandbox,
                        const struct allowance *allowance)
{
    if (!sandbox->vmm)
        return;
    const char *const facts[][2] = {{"VMM", sandbox->vmm},
                                    {"Acceleration", sandbox->accel},
                                    {"Image", sandbox->image},
                                    {"Isolation verified by `glovebox check` as", sandbox->check}};
    buf_printf(out, "**Sandbox:** %s%s\n\n",
               sandbox->check ? "isolation verified" : "isolation not verified",
               text_equal(sandbox->accel, "tcg") ? ", software emulation" : "");
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (!facts[i][1])
            continue;
        buf_printf(out, "- %s: ", facts[i][0]);
        markdown_code(out, facts[i][1], allowance->line);
        buf_add_char(out, '\n');
    }
    buf_add_char(out, '\n');
}

static void add_model_cost(struct buf *out, const struct model_usage *model,
                           const struct allowance *allowance)
{
    buf_add_text(out, "- ");
    markdown_code(out, model->model, allowance->line);
    buf_printf(out, ": %" PRId64 " request%s, ", model->requests,
               text_plural((size_t)model->requests));
    wording_add_number(out, model->input_tokens);
    buf_add_text(out, " tokens in (");
    wording_add_number(out, model->cached_tokens);
    buf_add_text(out, " cached), ");
    wording_add_number(out, model->output_tokens);
    buf_add_text(out, " out, cost ");
    wording_add_dollars(out, model->cost_usd);
    buf_add_char(out, '\n');
}

static void add_cost(struct buf *out, const struct usage *usage, const struct allowance *allowance)
{
    if (!usage->models.count && !usage->input_tokens)
        return;
    buf_add_text(out, "**Cost:** ");
    wording_add_dollars(out, usage->cost_usd);
    buf_add_text(out, ", ");
    wording_add_number(out, usage->input_tokens + usage->output_tokens);
    buf_add_text(out, " tokens\n\n");
    for (size_t i = 0; i < SMALLER(usage->models.count, allowance->items); i++)
        add_model_cost(out, &usage->models.items[i], allowance);
    comment_end_list(out, usage->models.count, allowance->items);
}

static void add_results(struct buf *out, const struct outcome *outcome,
                        const struct allowance *allowance)
{
    checks_add_markdown(out, outcome->report, CHECK_BROKEN, CHECK_BROKEN, allowance);
    add_description(out, outcome->report, allowance);
}

static void add_tested(struct buf *out, const struct outcome *outcome,
                       const struct allowance *allowance)
{
    const struct report *report = outcome->report;
    if (!allowance->items)
        return;
    checks_add_markdown(out, report, CHECK_NOT_RUN, CHECK_INCONCLUSIVE, allowance);
    add_files(out, report, true, "**Not reviewed:**", allowance);
    /* A summary that is clean, or that a dismissal could make so, has one line for all the rest. */
    bool may_be_clean =
        outcome->status == STATUS_COMPLETE && !outcome->broken_checks && !outcome->caveats.count;
    add_notes(out, &report->notes, 0, NOTES_IN_VIEW_MAX, may_be_clean ? " " : "\n\n", allowance);
    cleanup_strings struct strings sentences = {0};
    tested_sentences(&sentences, report);
    list_each (sentence, &sentences) {
        buf_add_text(out, sentence == sentences.items ? "**What was tested:** " : " ");
        markdown_line(out, *sentence, 2 * allowance->line);
    }
    if (out->length && !text_ends_with(buf_text(out), "\n"))
        buf_add_text(out, "\n\n");
}

static void add_details(struct buf *out, const struct outcome *outcome,
                        const struct allowance *allowance)
{
    const struct report *report = outcome->report;
    add_notes(out, &report->notes, NOTES_IN_VIEW_MAX, allowance->items, "\n\n", allowance);
    if (allowance->prose && strlen(text_or(report->summary, "")) > SHORT_SUMMARY_MAX) {
        buf_add_text(out, "**In the model’s words**\n\n");
        markdown_prose(out, report->summary, allowance->prose);
    }
    checks_add_markdown(out, report, CHECK_ALREADY_BROKEN, CHECK_PASSED, allowance);
    dependencies_add_markdown(out, report, allowance);
    add_files(out, report, false, "**Left out:**", allowance);
    /* It is fitted alone, so that a long list of commands shortens nothing else. */
    cleanup_free char *tried = render_tried(report, false, out->max / 3);
    buf_add_text(out, tried);
    environment_add_markdown(out, report, allowance);
    add_network(out, report, allowance);
    add_sandbox(out, &report->sandbox, allowance);
    add_cost(out, &report->usage, allowance);
}

struct summary_parts summary_parts_of(const struct outcome *outcome, size_t max)
{
    static void (*const adders[PART_COUNT])(struct buf *, const struct outcome *,
                                            const struct allowance *) = {
        [PART_RESULTS] = add_results, [PART_TESTED] = add_tested, [PART_DETAILS] = add_details};
    struct summary_parts parts = {0};
    for (enum summary_part part = 0; part < PART_COUNT; part++) {
        /* Each but the last may take half of the room that is left. */
        struct buf out = {.max = part + 1 < PART_COUNT ? max / 2 : max, .overflowed = true};
        for (size_t i = 0; i < ALLOWANCE_COUNT && out.overflowed; i++) {
            buf_truncate(&out, 0);
            adders[part](&out, outcome, &allowances[i]);
        }
        /* A part that does not fit is left out whole, as a cut could fall inside a code block. */
        if (out.overflowed)
            buf_truncate(&out, 0);
        max -= out.length;
        parts.text[part] = buf_take(&out);
    }
    return parts;
}

void summary_parts_free(struct summary_parts *parts)
{
    for (enum summary_part part = 0; part < PART_COUNT; part++)
        free(TAKE(parts->text[part]));
}
