#include "runner/review/opinion.h"

#include "base/text.h"
#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"
#include "runner/review/other_settings.h"
#include "runner/review/pool.h"

#include <stdlib.h>
#include <string.h>

enum { REASON_MAX = 1000 };

struct opinion {
    struct finding claim; /* a copy of the finding, as the model was asked about it */
    const char *model;    /* the last that was asked */
    struct relevant_precedents precedents;
    struct dialogue_outcome outcome;
};

struct opinions {
    const struct review *review;
    LIST_OF(struct opinion) list;
    size_t asked; /* the others are new */
};

/* The order in which models are asked: 0 if this one did not report the finding, 1 if it reported a
 * duplicate, and 2 if it wrote the finding. */
static int involvement(const struct finding *finding, const char *model)
{
    return strings_contain(&finding->models, model) +
           (finding->models.count && strcmp(finding->models.items[0], model) == 0);
}

static void get_opinion(void *context, size_t index)
{
    const struct opinions *opinions = context;
    const struct review *review = opinions->review;
    struct opinion *opinion = &opinions->list.items[opinions->asked + index];
    cleanup_free char *name = xasprintf("second opinion on %s", opinion->claim.id);
    if (!opinion->claim.needs_confirmation)
        opinion->precedents = precedents_for(&review->job->references.precedents, &opinion->claim);
    cleanup_free char *briefing =
        briefing_for_opinion(review, &opinion->claim, &opinion->precedents);
    for (int level = 0; level <= 2; level++) {
        for (size_t i = 0; i < review->models.names.count; i++) {
            const char *model = review->models.names.items[i];
            if (opinion->outcome.ending != DIALOGUE_FAILED ||
                involvement(&opinion->claim, model) != level)
                continue;
            opinion->model = model;
            dialogue_outcome_free(&opinion->outcome);
            dialogue_run(
                review,
                &(struct dialogue){ROLE_OPINION, name, review->models.items[i], briefing, NULL},
                &opinion->outcome);
            if (opinion->outcome.ending == DIALOGUE_FINISHED)
                opinion->model = opinion->outcome.model;
        }
    }
}

/* A new string. A model may follow a precedent without saying so, so the closest is always named.
 */
static char *explain_drop(const struct opinion *opinion)
{
    const json_t *verdict = opinion->outcome.result;
    const char *reason = json_text_at(verdict, "reason");
    cleanup_free char *text =
        xasprintf("second opinion (%s): %.*s", opinion->model,
                  (int)utf8_prefix(reason, strlen(reason), REASON_MAX), reason);
    if (opinion->precedents.count == 0)
        return TAKE(text);
    int64_t number = json_integer_at(verdict, "precedent", 0);
    bool named = number >= 1 && number <= (int64_t)opinion->precedents.count;
    const struct precedent *precedent = opinion->precedents.items[named ? number - 1 : 0];
    return xasprintf("%s %s: \"%s\", dismissed by %s (%s)", text,
                     named ? "Precedent" : "The closest precedent that it was shown",
                     precedent->title, precedent->author, precedent->url);
}

static void apply_verdict(struct finding *finding, const struct opinion *opinion)
{
    if (opinion->outcome.ending != DIALOGUE_FINISHED ||
        json_true_at(opinion->outcome.result, "keep"))
        return;
    cleanup_free char *reason = explain_drop(opinion);
    if (finding->needs_confirmation)
        finding_confirm_fixed(finding, reason);
    else
        finding_set_standing(finding, STANDING_DROPPED, "%s", reason);
}

static const struct opinion *opinion_on(const struct opinions *opinions,
                                        const struct finding *finding)
{
    list_each (opinion, &opinions->list) {
        const struct finding *claim = &opinion->claim;
        if (text_equal(claim->id, finding->id) && text_equal(claim->title, finding->title) &&
            text_equal(claim->body, finding->body) && claim->evidence == finding->evidence &&
            claim->needs_confirmation == finding->needs_confirmation)
            return opinion;
    }
    return NULL;
}

/* If no file was reviewed in this run, a model would only be asked what it has answered before. */
static bool has_new_changes(const struct review *review)
{
    list_each (file, &review->report.files)
        if (file->reviewed || text_equal(file->reason, LEFT_OUT_OTHER_SHARD))
            return review->models.names.count > 0;
    return false;
}

static bool needs_opinion(const struct review *review, const struct finding *finding)
{
    return (finding_is_pending(finding) && !other_settings_found(finding) &&
            review->project.settings.review.second_opinion) ||
           (finding->needs_confirmation && has_new_changes(review));
}

struct opinions *opinions_new(const struct review *review)
{
    struct opinions *opinions = xcalloc(1, sizeof *opinions);
    opinions->review = review;
    return opinions;
}

int opinions_gather(struct opinions *opinions, struct finding_list *findings, struct error *err)
{
    const struct review *review = opinions->review;
    opinions->asked = opinions->list.count;
    list_each (finding, findings)
        if (needs_opinion(review, finding) && !opinion_on(opinions, finding))
            record_copy(&finding_type, &list_add(&opinions->list)->claim, finding);
    size_t count = opinions->list.count - opinions->asked;
    if (count)
        review_progress(review, "getting a second opinion on %zu finding%s", count,
                        text_plural(count));
    if (pool_run(&(struct pool_work){count, pool_threads_for(&review->project.settings),
                                     budget_deadline(review->models.budget), get_opinion, NULL,
                                     opinions},
                 err) < 0)
        return -1;
    list_each (finding, findings)
        if (needs_opinion(review, finding))
            apply_verdict(finding, opinion_on(opinions, finding));
    return 0;
}

void opinions_close(struct opinions *opinions, struct report *report)
{
    const struct opinion *undecided = NULL;
    size_t undecided_count = 0;
    list_each (opinion, &opinions->list) {
        if (opinion->outcome.ending == DIALOGUE_OVER_BUDGET)
            report_degrade(report, STATUS_PARTIAL,
                           "a limit was reached before the second opinions were done");
        if (opinion->outcome.ending != DIALOGUE_FINISHED && opinion->model) {
            undecided = opinion;
            undecided_count++;
        }
    }
    if (undecided)
        report_note(report, "%zu finding%s got no second opinion (%s: %s).", undecided_count,
                    text_plural(undecided_count), undecided->model, undecided->outcome.reason);
    list_each (opinion, &opinions->list) {
        dialogue_outcome_free(&opinion->outcome);
        finding_free(&opinion->claim);
    }
    free(opinions->list.items);
    free(opinions);
}
