#include "runner/review/jury.h"

#include "base/log.h"
#include "base/task.h"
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
    struct claims claims;
};

struct jury {
    const struct review *review;
    size_t size;
    size_t count;                       /* of conversations */
    struct batch_review *batch_reviews; /* by batch, then by model */
    atomic_int failures[JURY_MAX];
    atomic_bool has_finished[JURY_MAX];
    /* What each model has found, for its own later conversations: the models stay independent. */
    pthread_mutex_t lock;
    struct buf found[JURY_MAX];
};

static char *findings_so_far(struct jury *jury, size_t model_index)
{
    LOCK_SCOPE(&jury->lock);
    return xstrdup(buf_text(&jury->found[model_index]));
}

static void pass_on(struct jury *jury, size_t model_index, const struct finding_list *findings)
{
    LOCK_SCOPE(&jury->lock);
    struct buf *found = &jury->found[model_index];
    found->max = MIB;
    list_each (finding, findings)
        if (finding_is_pending(finding))
            buf_printf(found, "- %s:%lld: %s\n", finding->path, (long long)finding->line,
                       finding->title);
}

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
    cleanup_free char *findings = findings_so_far(jury, model_index);
    cleanup_free char *briefing = briefing_for_batch(review, batch, findings);
    batch_review->claims = (struct claims){&review->earlier.findings, model, {0}};
    dialogue_run(review,
                 &(struct dialogue){ROLE_REVIEW, name, review->models.items[model_index], briefing,
                                    .claims = &batch_review->claims},
                 &batch_review->outcome);
    pass_on(jury, model_index, &batch_review->claims.findings);
    if (batch_review->outcome.ending == DIALOGUE_FINISHED)
        jury->has_finished[model_index] = true;
    else
        log_warning("%s was not finished: %s", name, batch_review->outcome.reason);
    if (batch_review->outcome.ending == DIALOGUE_FAILED)
        jury->failures[model_index]++;
}

static void recall_batch(void *context, size_t index)
{
    const struct jury *jury = context;
    dialogue_recall(&jury->batch_reviews[index].outcome);
}

static void show_progress(void *context, size_t done)
{
    const struct jury *jury = context;
    review_progress(jury->review, "reviewing: %zu of %zu conversations done", done, jury->count);
}

/* They are copied, as a conversation that is recalled may correct or withdraw its own. */
static void collect_findings(const struct jury *jury, struct finding_list *all)
{
    finding_list_free(all);
    *all = (struct finding_list){0};
    for (size_t i = 0; i < jury->count; i++) {
        list_each (finding, &jury->batch_reviews[i].claims.findings) {
            struct finding copy;
            record_copy(&finding_type, &copy, finding);
            copy.id = finding_new_id(&copy, all, &jury->review->earlier.findings);
            *list_add(all) = copy;
        }
    }
}

/* The first of the batch's conversations that ended best. */
static const struct dialogue_outcome *best_outcome(const struct jury *jury, size_t batch)
{
    const struct batch_review *reviews = &jury->batch_reviews[batch * jury->size];
    const struct dialogue_outcome *best = &reviews[0].outcome;
    for (size_t i = 1; i < jury->size; i++)
        if (reviews[i].outcome.ending > best->ending)
            best = &reviews[i].outcome;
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
static void report_failures(struct report *report, const struct jury *jury, size_t model_index)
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
        if (best_outcome(jury, batch)->ending == DIALOGUE_FINISHED &&
            outcome->ending == DIALOGUE_FAILED)
            report_note(report, "%s failed, and the other models reviewed without it: %s", model,
                        outcome->reason);
        else
            report_degrade(report, STATUS_PARTIAL, "%s: %s", model, outcome->reason);
        /* The later batches would give the same reason with other figures. */
        if (outcome->ending == DIALOGUE_OVER_BUDGET)
            break;
    }
}

struct jury *jury_new(const struct review *review)
{
    struct jury *jury = xcalloc(1, sizeof *jury);
    jury->review = review;
    pthread_mutex_init(&jury->lock, NULL);
    jury->size = review->models.names.count;
    jury->count = review->plan.count * jury->size;
    jury->batch_reviews = xcalloc(jury->count, sizeof *jury->batch_reviews);
    return jury;
}

static int converse(struct jury *jury, void (*run)(void *, size_t), struct report *report,
                    struct error *err)
{
    const struct review *review = jury->review;
    if (pool_run(&(struct pool_work){jury->count, pool_threads_for(&review->project.settings),
                                     budget_deadline(review->models.budget), run, show_progress,
                                     jury},
                 err) < 0)
        return -1;
    collect_findings(jury, &report->findings);
    for (size_t batch = 0; batch < review->plan.count; batch++)
        record_coverage(report, &review->plan.items[batch], best_outcome(jury, batch)->ending);
    return 0;
}

int jury_review(struct jury *jury, struct report *report, struct error *err)
{
    return converse(jury, review_batch, report, err);
}

bool jury_needs_recall(const struct jury *jury)
{
    for (size_t i = 0; i < jury->count; i++)
        if (dialogue_needs_recall(&jury->batch_reviews[i].outcome))
            return true;
    return false;
}

int jury_recall(struct jury *jury, struct report *report, struct error *err)
{
    review_progress(jury->review, "reviewing the checks' results");
    return converse(jury, recall_batch, report, err);
}

void jury_close(struct jury *jury, struct report *report)
{
    size_t batches = jury->review->plan.count;
    bool all_failed = batches > 0;
    for (size_t batch = 0; batch < batches; batch++) {
        const struct dialogue_outcome *best = best_outcome(jury, batch);
        if (best->ending == DIALOGUE_FINISHED)
            report_add_summary(report, json_text_at(best->result, "summary"));
        all_failed &= best->ending == DIALOGUE_FAILED;
    }
    /* A cancelled run has a reason of its own. */
    for (size_t model_index = 0; model_index < jury->size && !cancelled(); model_index++)
        report_failures(report, jury, model_index);
    if (all_failed)
        report_degrade(report, STATUS_FAILED, "%s", text_or(report->reason, "no model answered"));
    for (size_t i = 0; i < jury->count; i++) {
        dialogue_outcome_free(&jury->batch_reviews[i].outcome);
        finding_list_free(&jury->batch_reviews[i].claims.findings);
    }
    for (size_t i = 0; i < jury->size; i++)
        buf_free(&jury->found[i]);
    pthread_mutex_destroy(&jury->lock);
    free(jury->batch_reviews);
    free(jury);
}
