#include "runner/report/preview.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

#define PREVIEW_TEXT_MAX (64 * MIB)

static void add_path(struct buf *out, const char *path, const char *remark)
{
    buf_add_text(out, "  - ");
    log_escape(out, path, strlen(path));
    if (remark)
        buf_printf(out, " (%s)", remark);
    buf_add_char(out, '\n');
}

static void add_batch(struct buf *out, const json_t *batch)
{
    const json_t *files = json_at(batch, "files");
    size_t count = json_array_size(files);
    buf_printf(out, "Batch %lld: %zu file%s, about %lld tokens to start with\n",
               (long long)json_integer_at(batch, "number", 0), count, text_plural(count),
               (long long)json_integer_at(batch, "tokens", 0));
    for (size_t i = 0; i < count; i++)
        add_path(out, text_or(json_string_value(json_array_get(files, i)), ""),
                 json_true_at(batch, "part") ? "one part" : NULL);
}

static void add_estimates(struct buf *out, const struct report *report)
{
    buf_printf(out, "\nEstimate for each model, before second opinions: %lld tokens\n",
               (long long)json_integer_at(report->plan, "tokens", 0));
    const json_t *estimates = json_at(report->plan, "estimates");
    for (size_t i = 0; i < json_array_size(estimates); i++) {
        const json_t *estimate = json_array_get(estimates, i);
        const json_t *cost = json_at(estimate, "cost_usd");
        cleanup_free char *remark = json_is_number(cost)
                                        ? xasprintf("about $%.2f", json_number_value(cost))
                                        : xstrdup("cost unknown: give its price under `models`");
        add_path(out, text_or(json_text_at(estimate, "model"), ""), remark);
    }
    if (json_array_size(estimates) == 0)
        buf_add_text(out, "The cost is unknown: name a model with --model.\n");
    buf_printf(out, "The budget stops the review at $%.2f or %lld tokens.\n",
               json_number_value(json_at(report->config, "budget.usd")),
               (long long)json_integer_at(report->config, "budget.tokens", 0));
}

char *preview_describe(const struct report *report)
{
    struct buf out = {.max = PREVIEW_TEXT_MAX};
    const json_t *batches = json_at(report->plan, "batches");
    buf_printf(&out, "Preview of %zu changed file%s; nothing was reviewed.\n\n",
               report->files.count, text_plural(report->files.count));
    for (size_t i = 0; i < json_array_size(batches); i++)
        add_batch(&out, json_array_get(batches, i));
    const char *heading = "Left out:\n";
    list_each (file, &report->files) {
        if (file->reason) {
            buf_add_text(&out, heading);
            add_path(&out, file->path, file->reason);
            heading = "";
        }
    }
    add_estimates(&out, report);
    return buf_take(&out);
}
