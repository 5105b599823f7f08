/* The part of the summary that tells how the run went. */
#include "base/text.h"
#include "runner/render/checks.h"
#include "runner/render/comment.h"
#include "runner/render/dependencies.h"
#include "runner/render/environment.h"
#include "runner/render/markdown.h"
#include "runner/render/summary.h"
#include "runner/render/tried.h"
#include "runner/report/lines_run.h"
#include "runner/report/wording.h"

#include <inttypes.h>
#include <string.h>

static void add_notes(struct buf *out, const struct report *report,
                      const struct allowance *allowance)
{
    if (allowance->prose)
        markdown_prose(out, report->summary, allowance->prose);
    cleanup_strings struct strings remarks = {0};
    report_test_remarks(&remarks, report);
    list_each (remark, &remarks) {
        markdown_line(out, *remark, 2 * allowance->line);
        buf_add_text(out, "\n\n");
    }
    for (size_t i = 0; i < SMALLER(report->notes.count, allowance->items); i++) {
        buf_add_text(out, "> **Note:** ");
        markdown_line(out, report->notes.items[i], 2 * allowance->line);
        buf_add_text(out, "\n\n");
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

static void add_coverage(struct buf *out, const struct report *report,
                         const struct allowance *allowance)
{
    size_t count = report->files.count;
    if (!count)
        return;
    size_t reviewed = 0;
    size_t unchanged = 0;
    size_t gaps = 0;
    list_each (file, &report->files) {
        reviewed += file->reviewed;
        unchanged += !file->reviewed && text_equal(file->reason, LEFT_OUT_UNCHANGED);
        gaps += file_is_gap(file);
    }
    buf_printf(out, "<details%s><summary>Coverage: %zu of %zu file%s reviewed", gaps ? " open" : "",
               reviewed, count, text_plural(count));
    if (unchanged)
        buf_printf(out, ", %zu unchanged", unchanged);
    buf_add_text(out, "</summary>\n\n");
    if (reviewed == count)
        buf_add_text(out, "Every changed line reached a model.\n\n");
    add_files(out, report, true, "**Not reviewed:**", allowance);
    add_files(out, report, false, "Left out:", allowance);
    buf_add_text(out, "</details>\n\n");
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
    buf_printf(out, "<details><summary>Network: %zu allowed, %zu refused</summary>\n\n", allowed,
               report->network.count - allowed);
    add_hosts(out, report, false, allowance);
    add_hosts(out, report, true, allowance);
    buf_add_text(out, "</details>\n\n");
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
    buf_printf(out, "<details><summary>Sandbox: %s%s</summary>\n\n",
               sandbox->check ? "isolation verified" : "isolation not verified",
               text_equal(sandbox->accel, "tcg") ? ", software emulation" : "");
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (!facts[i][1])
            continue;
        buf_printf(out, "- %s: ", facts[i][0]);
        markdown_code(out, facts[i][1], allowance->line);
        buf_add_char(out, '\n');
    }
    buf_add_text(out, "\n</details>\n\n");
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
    buf_add_text(out, "<details><summary>Cost: ");
    wording_add_dollars(out, usage->cost_usd);
    buf_add_text(out, ", ");
    wording_add_number(out, usage->input_tokens + usage->output_tokens);
    buf_add_text(out, " tokens</summary>\n\n");
    for (size_t i = 0; i < SMALLER(usage->models.count, allowance->items); i++)
        add_model_cost(out, &usage->models.items[i], allowance);
    comment_end_list(out, usage->models.count, allowance->items);
    buf_add_text(out, "</details>\n\n");
}

char *render_details(const struct report *report, size_t max)
{
    /* It is fitted first and alone, so that a long list of commands shortens nothing else. */
    cleanup_free char *tried = render_tried(report, false, max / 3);
    struct buf out = {.max = max, .overflowed = true};
    for (size_t i = 0; i < ALLOWANCE_COUNT && out.overflowed; i++) {
        buf_truncate(&out, 0);
        add_notes(&out, report, &allowances[i]);
        buf_add_text(&out, tried);
        checks_add_markdown(&out, report, &allowances[i]);
        dependencies_add_markdown(&out, report, &allowances[i]);
        environment_add_markdown(&out, report, &allowances[i]);
        add_coverage(&out, report, &allowances[i]);
        add_network(&out, report, &allowances[i]);
        add_sandbox(&out, &report->sandbox, &allowances[i]);
        add_cost(&out, &report->usage, &allowances[i]);
    }
    return buf_take(&out);
}
