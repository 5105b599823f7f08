#include "runner/review/jury.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/finding/identity.h"
#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"
#include "runner/review/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A model that has never answered is not tried on every batch of a large change. */
enum { FAILURES_BEFORE_GIVING_UP = 5, REASONS_REPORTED_MAX = 3 };

/* One model's review of one batch. */
struct batch_review {
    struct dialogue_outcome outcome;
    struct finding_list findings;
};

struct jury {
    const struct review *review;
    struct report *report;
    size_t size;
    struct batch_review *batch_reviews; /* by batch, then by model */
    atomic_int failures[JURY_MAX];
    atomic_bool has_finished[JURY_MAX];
};

static void review_batch(void *context, size_t index)
{
    struct jury *jury = context;
    const struct review *review = jury->review;
    size_t model_index = index % jury->size;
    struct batch_review *batch_review = &jury->batch_reviews[index];
    if (jury->failures[model_index] >= FAILURES_BEFORE_GIVING_UP &&
        !jury->has_finished[model_index])
        return;

    const char *model = review->models.names.items[model_index];
    const struct batch *batch = &review->plan.items[index / jury->size];
    cleanup_free char *name = xasprintf("batch %zu%s%s", batch->number, jury->size > 1 ? " " : "",
                                        jury->size > 1 ? model : "");
    cleanup_free char *briefing = briefing_for_batch(review, batch);
    struct claims claims = {&review->earlier.findings, model, {0}};
    dialogue_run(
        review,
        &(struct dialogue){ROLE_REVIEW, name, review->models.items[model_index], briefing, &claims},
        &batch_review->outcome);
    batch_review->findings = claims.findings;
    if (batch_review->outcome.ending == DIALOGUE_FINISHED)
        jury->has_finished[model_index] = true;
    else
        log_warning("%s was not finished: %s", name, batch_review->outcome.reason);
    if (batch_review->outcome.ending == DIALOGUE_FAILED)
        jury->failures[model_index]++;
}

static void show_progress(void *context, size_t done)
{
    const struct jury *jury = context;
    review_progress(jury->review, "reviewing: %zu of %zu conversations done", done,
                    jury->review->plan.count * jury->size);
}

static void collect_findings(const struct jury *jury, struct batch_review *batch_review)
{
    struct finding_list *all = &jury->report->findings;
    list_each (finding, &batch_review->findings) {
        finding->id = finding_new_id(finding, all, &jury->review->earlier.findings);
        *list_add(all) = *finding;
    }
    free(batch_review->findings.items);
}

/* Adds the batch's findings and summary to the report. Returns the best ending of any model. */
static enum dialogue_ending collect_batch(struct jury *jury, size_t batch)
{
    enum dialogue_ending best = DIALOGUE_FAILED;
    for (size_t model_index = 0; model_index < jury->size; model_index++) {
        struct batch_review *batch_review = &jury->batch_reviews[batch * jury->size + model_index];
        collect_findings(jury, batch_review);
        if (batch_review->outcome.ending == DIALOGUE_FINISHED && best != DIALOGUE_FINISHED)
            report_add_summary(jury->report, json_text_at(batch_review->outcome.result, "summary"));
        best = LARGER(best, batch_review->outcome.ending);
    }
    return best;
}

static void record_coverage(struct report *report, const struct batch *batch,
                            enum dialogue_ending ending)
{
    list_each (piece, &batch->pieces) {
        struct file_coverage *file = &report->files.items[piece->file];
        if (ending != DIALOGUE_FINISHED && !file->reason)
            file->reason =
                xstrdup(ending == DIALOGUE_OVER_BUDGET ? LEFT_OUT_BUDGET : LEFT_OUT_ERROR);
        file->reviewed = !file->reason;
    }
}

/* A failure lowers the status only where no other model made up for it; a cap always does. */
static void report_failures(const struct jury *jury, size_t model_index,
                            const enum dialogue_ending *endings)
{
    const struct review *review = jury->review;
    const char *model = review->models.names.items[model_index];
    cleanup_strings struct strings reported = {0};
    for (size_t batch = 0; batch < review->plan.count && reported.count < REASONS_REPORTED_MAX;
         batch++) {
        const struct dialogue_outcome *outcome =
            &jury->batch_reviews[batch * jury->size + model_index].outcome;
        if (!outcome->reason || strings_contain(&reported, outcome->reason))
            continue;
        strings_add(&reported, outcome->reason);
        if (endings[batch] == DIALOGUE_FINISHED && outcome->ending == DIALOGUE_FAILED)
            report_note(jury->report, "%s failed, and the other models reviewed without it: %s",
                        model, outcome->reason);
        else
            report_degrade(jury->report, STATUS_PARTIAL, "%s: %s", model, outcome->reason);
        /* The later batches would give the same reason with other figures. */
        if (outcome->ending == DIALOGUE_OVER_BUDGET)
            break;
    }
}

static void collect(struct jury *jury)
{
    const struct review *review = jury->review;
    cleanup_free enum dialogue_ending *endings = xcalloc(review->plan.count, sizeof *endings);
    bool all_failed = review->plan.count > 0;
    for (size_t batch = 0; batch < review->plan.count; batch++) {
        endings[batch] = collect_batch(jury, batch);
        record_coverage(jury->report, &review->plan.items[batch], endings[batch]);
        all_failed &= endings[batch] == DIALOGUE_FAILED;
    }
    for (size_t model_index = 0; model_index < jury->size; model_index++)
        report_failures(jury, model_index, endings);
    if (all_failed)
        report_degrade(jury->report, STATUS_FAILED, "%s",
                       text_or(jury->report->reason, "no model answered"));
}

int jury_review(struct report *report, const struct review *review, struct error *err)
{
    struct jury jury = {.review = review, .report = report, .size = review->models.names.count};
    size_t count = review->plan.count * jury.size;
    jury.batch_reviews = xcalloc(count, sizeof *jury.batch_reviews);
    int result = pool_run(&(struct pool_work){count, pool_threads_for(&review->project.settings),
                                              budget_deadline(review->models.budget), review_batch,
                                              show_progress, &jury},
                          err);
    if (result == 0)
        collect(&jury);
    for (size_t i = 0; i < count; i++)
        dialogue_outcome_free(&jury.batch_reviews[i].outcome);
    free(jury.batch_reviews);
    return result;
}
