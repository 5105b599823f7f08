#include "runner/review/batches.h"

#include "base/text.h"
#include "runner/review/earlier.h"
#include "runner/review/selection.h"

#include <stdlib.h>

static void keep_own_shard(struct review *review)
{
    struct plan all = review->plan;
    review->plan = (struct plan){0};
    list_each (batch, &all) {
        if (review->limits.shards == 1 || batch->shard == review->job->options->shard) {
            *list_add(&review->plan) = *batch;
            *batch = (struct batch){0};
        }
        list_each (piece, &batch->pieces)
            replace_text(&review->report->files.items[piece->file].reason,
                         xstrdup(LEFT_OUT_OTHER_SHARD));
    }
    plan_free(&all);
}

int batches_make(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    bool incremental = job->history && !job->options->full && !job->question;
    if (selection_make(review->report, &review->project.change, review->project.repository,
                       &review->project.settings, incremental ? &job->history->patch_ids : NULL,
                       err) < 0)
        return -1;
    if (incremental)
        earlier_reopen_files(review);

    cleanup_free bool *wanted = xcalloc(review->project.change.count, sizeof *wanted);
    cleanup_free bool *unchanged = xcalloc(review->project.change.count, sizeof *unchanged);
    for (size_t i = 0; i < review->project.change.count; i++) {
        struct file_coverage *file = &review->report->files.items[i];
        if (!file->reason && review->model_names.count == 0 && !job->options->preview)
            file->reason = xstrdup(LEFT_OUT_NO_MODEL);
        if (!file->reason && !plan_can_hold(&review->project.change.items[i], &review->limits))
            file->reason = xstrdup(LEFT_OUT_TOO_LARGE);
        wanted[i] = !file->reason;
        unchanged[i] = text_equal(file->reason, LEFT_OUT_UNCHANGED);
    }
    plan_make_for_shards(&review->plan, &review->project.change, wanted, unchanged,
                         &review->limits);
    keep_own_shard(review);
    return 0;
}
