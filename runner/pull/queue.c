#include "runner/pull/queue.h"

#include "base/task.h"
#include "runner/github/merge_queue.h"
#include "runner/github/required_check.h"

#include <errno.h>
#include <inttypes.h>

/* Fails unless the review of each queued pull request has passed. `not_clean` gets "#N" for each
 * that passed with findings or a caveat. */
static int require_reviews(struct strings *not_clean, struct pull *pull,
                           const struct queued_pulls *queued, struct error *err)
{
    strings_free(not_clean);
    list_each (one, queued) {
        enum posted_result result = POSTED_NOTHING;
        if (required_check_read(pull, one->head_id, &result, err) < 0)
            return -1;
        if (result == POSTED_NOTHING)
            return error_set_plain(err, 0,
                                   "%s has posted no result on the head of #%" PRId64
                                   "; comment `/glovebox review` there, and queue it again. Both "
                                   "jobs need `statuses: write`, and the same `id` and account",
                                   pull->github->login, one->number);
        if (result == POSTED_BLOCKING)
            return error_set_plain(err, 0, "the review of #%" PRId64 " blocks a merge",
                                   one->number);
        if (result != POSTED_CLEAN)
            *list_add(not_clean) = xasprintf("#%" PRId64, one->number);
    }
    return 0;
}

static void run_checks(struct pull_run *run, struct review *review)
{
    pull_run_review(run, review, NULL);
    /* No model ran, but the pull requests' own reviews have read every file between them. So the
     * files count as unchanged, and do not make this review partial. */
    list_each (file, &run->report.files)
        if (file_is_gap(file) && run->report.status == STATUS_COMPLETE)
            replace_text(&file->reason, xstrdup(LEFT_OUT_UNCHANGED));
}

int queue_run(struct pull_run *run, const struct pull_review_request *request, struct error *err)
{
    run->concluding = run->annotating = !request->dry_run && !request->options->preview;
    CLEANUP(queued_pulls_free) struct queued_pulls queued = {0};
    if (merge_queue_read(&queued, &run->github, &run->target, err) < 0) {
        /* A commit that has left the queue may have been merged, so it gets no failing result. */
        run->concluding &= err->code != ESTALE;
        return -1;
    }
    list_each (one, &queued)
        run->target.from_outsider |= one->from_outsider;

    cleanup_strings struct strings no_model = {0};
    strings_add(&no_model, MODEL_NONE);
    struct review_options options = *request->options;
    options.models = no_model;
    struct review_job job = {.was_read = true};
    struct review *review = pull_run_open_review(
        run, &(struct pull_review_request){.options = &options, .id = request->id}, &job);
    const struct settings *settings = review_settings(review);
    if (settings)
        pull_run_configure(run, settings);

    /* With the required check turned off, no review has posted a result. */
    const struct queued_pulls *required =
        run->pull.features.check_run ? &queued : &(struct queued_pulls){0};
    cleanup_strings struct strings not_clean = {0};
    if (require_reviews(&not_clean, &run->pull, required, err) < 0) {
        pull_run_review(run, review, "the checks did not run");
        return -1;
    }
    run_checks(run, review);
    /* The checks take long enough for another review of a pull request to end. */
    if (!cancelled() && require_reviews(&not_clean, &run->pull, required, err) < 0)
        return -1;
    if (!required->count)
        report_caveat(&run->report, "The pull requests' own reviews were not consulted, as "
                                    "`github.check_run` is off.");
    list_each (name, &not_clean)
        report_caveat(&run->report, "The review of %s has findings or a caveat.", *name);
    return 0;
}
