#include "runner/review/batches.h"

#include "base/text.h"
#include "runner/config/glob.h"

static void keep_own_shard(struct batch_plan *out, struct report *report,
                           const struct review *review)
{
    struct batch_plan all = *out;
    *out = (struct batch_plan){0};
    list_each (batch, &all) {
        if (review->models.limits.shards == 1 || batch->shard == review->job->options->shard) {
            *list_add(out) = *batch;
            *batch = (struct batch){0};
        }
        list_each (piece, &batch->pieces)
            replace_text(&report->files.items[piece->file].reason, xstrdup(LEFT_OUT_OTHER_SHARD));
    }
    batch_plan_free(&all);
}

/* What earlier runs reviewed counts too, so that every run and shard leaves out the same. */
static void leave_out_fixtures(bool *wanted, bool *unchanged, struct report *report,
                               const struct review *review)
{
    const struct change *change = &review->project.change;
    cleanup_free bool *chosen = xcalloc(change->count, sizeof *chosen);
    cleanup_free bool *excess = xcalloc(change->count, sizeof *excess);
    for (size_t i = 0; i < change->count; i++)
        chosen[i] = wanted[i] || unchanged[i];
    batch_plan_find_excess_fixtures(excess, change, chosen, &review->models.limits);
    for (size_t i = 0; i < change->count; i++) {
        if (!excess[i] ||
            glob_list_matches(&review->project.settings.paths.include, change->items[i].path))
            continue;
        if (wanted[i]) {
            report->files.items[i].reason = xstrdup(LEFT_OUT_FIXTURE);
            report->files.items[i].unread = UNREAD_CODE;
        }
        wanted[i] = unchanged[i] = false;
    }
}

void batches_make(struct batch_plan *out, struct report *report, const struct review *review)
{
    const struct change *change = &review->project.change;
    cleanup_free bool *wanted = xcalloc(change->count, sizeof *wanted);
    cleanup_free bool *unchanged = xcalloc(change->count, sizeof *unchanged);
    for (size_t i = 0; i < change->count; i++) {
        struct file_coverage *file = &report->files.items[i];
        if (!file->reason && review->models.names.count == 0 && !review->job->options->preview)
            file->reason = xstrdup(LEFT_OUT_NO_MODEL);
        if (!file->reason && !batch_plan_can_hold(&change->items[i], &review->models.limits))
            file->reason = xstrdup(LEFT_OUT_TOO_LARGE);
        wanted[i] = !file->reason;
        unchanged[i] = text_equal(file->reason, LEFT_OUT_UNCHANGED);
    }
    leave_out_fixtures(wanted, unchanged, report, review);
    batch_plan_make_for_shards(out, change, wanted, unchanged, &review->models.limits);
    keep_own_shard(out, report, review);
}
