#include "runner/review/opinion.h"

#include "base/text.h"
#include "runner/report/settle.h"
#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"
#include "runner/review/pool.h"

#include <stdlib.h>
#include <string.h>

enum { REASON_MAX = 1000 };

struct hearing {
    struct finding *finding;
    const char *model; /* the last that was asked */
    struct dialogue_outcome outcome;
};

struct docket {
    const struct review *review;
    LIST_OF(struct hearing) hearings;
};

/* Models that did not report it come first, then those that agreed, and its author last. */
static int involvement(const struct finding *finding, const char *model)
{
    return strings_contain(&finding->models, model) +
           (strcmp(finding->models.items[0], model) == 0);
}

static void hear(void *context, size_t index)
{
    const struct docket *docket = context;
    const struct review *review = docket->review;
    struct hearing *hearing = &docket->hearings.items[index];
    cleanup_free char *name = xasprintf("second opinion on %s", hearing->finding->id);
    cleanup_free char *briefing = briefing_for_opinion(review, hearing->finding);
    for (int level = 0; level <= 2; level++) {
        for (size_t i = 0; i < review->model_names.count; i++) {
            const char *model = review->model_names.items[i];
            if (hearing->outcome.ending != DIALOGUE_FAILED ||
                involvement(hearing->finding, model) != level)
                continue;
            hearing->model = model;
            dialogue_outcome_free(&hearing->outcome);
            dialogue_run(&(struct dialogue){ROLE_OPINION, name, review->models[i], review->budget,
                                            review->workbench, briefing, NULL},
                         &hearing->outcome);
        }
    }
}

static void apply_verdicts(struct report *report, const struct docket *docket)
{
    const struct hearing *unheard = NULL;
    size_t unheard_count = 0;
    list_each (hearing, &docket->hearings) {
        const struct dialogue_outcome *outcome = &hearing->outcome;
        if (outcome->ending == DIALOGUE_OVER_BUDGET)
            report_degrade(report, STATUS_PARTIAL,
                           "a limit was reached before the second opinions were done");
        if (outcome->ending != DIALOGUE_FINISHED) {
            unheard = hearing;
            unheard_count++;
        } else if (!json_true_at(outcome->result, "keep")) {
            settle_disposition(hearing->finding, DISPOSITION_DROPPED, "second opinion (%s): %.*s",
                               hearing->model, REASON_MAX, json_text_at(outcome->result, "reason"));
        }
    }
    if (unheard)
        report_note(report, "%zu finding%s got no second opinion (%s: %s).", unheard_count,
                    text_plural(unheard_count), unheard->model, unheard->outcome.reason);
}

int opinions_gather(struct review *review, struct error *err)
{
    struct docket docket = {.review = review};
    list_each (finding, &review->report->findings)
        if (settle_is_pending(finding))
            list_add(&docket.hearings)->finding = finding;
    size_t count = docket.hearings.count;
    if (count == 0)
        return 0;
    review_progress(review, "getting a second opinion on %zu finding%s", count, text_plural(count));
    int result = pool_run(&(struct pool_work){count, pool_threads_for(&review->settings),
                                              budget_deadline(review->budget), hear, NULL, &docket},
                          err);
    if (result == 0)
        apply_verdicts(review->report, &docket);
    list_each (hearing, &docket.hearings)
        dialogue_outcome_free(&hearing->outcome);
    free(docket.hearings.items);
    return result;
}
