#include "runner/review/opinion.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/finding/judgement.h"
#include "runner/finding/merge.h"
#include "runner/review/briefing.h"
#include "runner/review/dialogue.h"
#include "runner/review/other_settings.h"
#include "runner/review/pool.h"

#include <stdlib.h>
#include <string.h>

enum { CLAIMS_MAX = 20, REASON_MAX = 1000, NOTED_TITLE_MAX = 200 };

struct opinion {
    struct briefed_claim claim;
    size_t attempts;             /* conversations that had it */
    enum dialogue_ending ending; /* of the last; DIALOGUE_FINISHED once there is a verdict */
    char *reason;                /* the verdict's, or why there is none */
    json_t *verdict;
    char *same_title; /* of the finding that `same_as` named, as a recall may change the ids */
};

/* The claims of one conversation. */
struct claim_group {
    size_t number; /* from 1 */
    size_t model;
    struct opinion *opinions[CLAIMS_MAX];
    size_t count;
    size_t bytes;
};

struct opinions {
    const struct review *review;
    LIST_OF(struct opinion) list;
    size_t conversations;
    /* These last for one round of conversations. */
    const struct finding_list *findings;
    LIST_OF(struct claim_group) groups;
};

/* 0 if this model did not report the finding, 1 if it reported a duplicate, and 2 if it wrote the
 * finding. */
static int involvement(const struct finding *finding, const char *model)
{
    return strings_contain(&finding->models, model) +
           (finding->models.count && strcmp(finding->models.items[0], model) == 0);
}

/* The least involved of the models that have not been tried, or `models->count`. */
static size_t next_model(const struct strings *models, const struct opinion *opinion)
{
    size_t passed = 0;
    for (int level = 0; level <= 2; level++)
        for (size_t i = 0; i < models->count; i++)
            if (involvement(&opinion->claim.finding, models->items[i]) == level &&
                passed++ == opinion->attempts)
                return i;
    return models->count;
}

static void add_to_group(struct opinions *opinions, struct opinion *opinion, size_t model)
{
    const struct review *review = opinions->review;
    size_t bytes = opinion->claim.bytes;
    struct claim_group *group = NULL;
    list_each (other, &opinions->groups)
        if (other->model == model && other->count < CLAIMS_MAX &&
            other->bytes + bytes <= review->models.limits.batch_bytes)
            group = other;
    if (!group) {
        group = list_add(&opinions->groups);
        *group = (struct claim_group){.number = ++opinions->conversations, .model = model};
    }
    group->opinions[group->count++] = opinion;
    group->bytes += bytes;
}

/* Each claim's closest precedent comes before any claim's second. */
static void choose_precedents(struct opinion_subject *subject, const struct claim_group *group)
{
    size_t max = RELEVANT_PRECEDENTS_MAX + group->count - 1;
    for (size_t rank = 0; rank < RELEVANT_PRECEDENTS_MAX; rank++) {
        for (size_t i = 0; i < group->count; i++) {
            const struct relevant_precedents *relevant = &group->opinions[i]->claim.precedents;
            bool is_wanted = rank < relevant->count && subject->precedents.count < max;
            list_each (chosen, &subject->precedents)
                is_wanted = is_wanted && *chosen != relevant->items[rank];
            if (is_wanted)
                *list_add(&subject->precedents) = relevant->items[rank];
        }
    }
}

/* The findings that a claim may repeat, those in the claims' own files first. */
static void choose_known(struct opinion_subject *subject, struct verdicts *verdicts,
                         const struct opinions *opinions)
{
    size_t max = briefing_known_findings_max(opinions->review);
    for (int pass = 0; pass <= 1; pass++) {
        list_each (finding, opinions->findings) {
            bool is_near = false;
            list_each (claim, &subject->claims)
                is_near |= text_equal((*claim)->finding.path, finding->path);
            if (is_near != (pass == 0) || subject->known.count == max ||
                !finding_is_posted(finding) || finding->standing == STANDING_FIXED ||
                other_settings_found(finding) || strings_contain(&verdicts->claims, finding->id))
                continue;
            *list_add(&subject->known) = finding;
            strings_add(&verdicts->known, finding->id);
        }
    }
}

/* A new string. A model may follow a precedent silently, so the closest is always named. */
static char *explain_verdict(const struct opinion *opinion, const struct opinion_subject *subject,
                             const char *model)
{
    const char *reason = json_text_at(opinion->verdict, "reason");
    cleanup_free char *text =
        xasprintf("second opinion (%s): %.*s", model,
                  (int)utf8_prefix(reason, strlen(reason), REASON_MAX), reason);
    int64_t number = json_integer_at(opinion->verdict, "precedent", 0);
    bool named = number >= 1 && number <= (int64_t)subject->precedents.count;
    if (!named && opinion->claim.precedents.count == 0)
        return TAKE(text);
    const struct precedent *precedent =
        named ? subject->precedents.items[number - 1] : opinion->claim.precedents.items[0];
    return xasprintf("%s %s: \"%s\", dismissed by %s (%s)", text,
                     named ? "Precedent" : "The closest precedent that it was shown",
                     precedent->title, precedent->author, precedent->url);
}

/* A conversation that fails keeps the verdicts that it gave. */
static void converse(void *context, size_t index)
{
    const struct opinions *opinions = context;
    const struct review *review = opinions->review;
    const struct claim_group *group = &opinions->groups.items[index];
    struct opinion_subject subject = {0};
    struct verdicts verdicts = {.given = json_object()};
    for (size_t i = 0; i < group->count; i++) {
        *list_add(&subject.claims) = &group->opinions[i]->claim;
        strings_add(&verdicts.claims, group->opinions[i]->claim.finding.id);
    }
    choose_known(&subject, &verdicts, opinions);
    choose_precedents(&subject, group);
    cleanup_free char *briefing = briefing_for_opinion(review, &subject);
    cleanup_free char *name = group->number == 1 ? xstrdup("second opinion")
                                                 : xasprintf("second opinion %zu", group->number);
    CLEANUP(dialogue_outcome_free) struct dialogue_outcome outcome = {0};
    struct model *model = review->models.items[group->model];
    dialogue_run(review,
                 &(struct dialogue){ROLE_OPINION, name, model, briefing, .verdicts = &verdicts},
                 &outcome);
    for (size_t i = 0; i < group->count; i++) {
        struct opinion *opinion = group->opinions[i];
        opinion->verdict = json_incref(json_object_get(verdicts.given, opinion->claim.finding.id));
        opinion->ending = opinion->verdict ? DIALOGUE_FINISHED : outcome.ending;
        replace_text(
            &opinion->reason,
            opinion->verdict
                ? explain_verdict(opinion, &subject, outcome.model)
                : xasprintf("%s: %s", review->models.names.items[group->model], outcome.reason));
        const struct finding *same =
            finding_with_id(opinions->findings, json_text_at(opinion->verdict, "same_as"));
        opinion->same_title = xstrdup(same ? same->title : NULL);
    }
    json_decref(verdicts.given);
    strings_free(&verdicts.claims);
    strings_free(&verdicts.known);
    free(subject.claims.items);
    free(subject.known.items);
    free(subject.precedents.items);
}

/* Asks about the opinions from `first` on. Those whose conversation fails go to the next model. */
static int ask(struct opinions *opinions, size_t first, struct error *err)
{
    const struct review *review = opinions->review;
    const struct strings *models = &review->models.names;
    int result = 0;
    for (size_t round = 0; round < models->count && result == 0 && !cancelled(); round++) {
        for (size_t i = first; i < opinions->list.count; i++) {
            struct opinion *opinion = &opinions->list.items[i];
            if (opinion->ending != DIALOGUE_FAILED)
                continue;
            add_to_group(opinions, opinion, next_model(models, opinion));
            opinion->attempts++;
        }
        result = pool_run(
            &(struct pool_work){opinions->groups.count, pool_threads_for(&review->project.settings),
                                budget_deadline(review->models.budget), converse, NULL, opinions},
            err);
        free(TAKE(opinions->groups.items));
        opinions->groups.count = 0;
    }
    return result;
}

static struct judgement judgement_of(const struct opinion *opinion,
                                     const struct finding_list *findings)
{
    const json_t *verdict = opinion->verdict;
    bool is_minor = text_equal(json_text_at(verdict, "severity"), "minor");
    int severity =
        is_minor ? SEVERITY_LOW : text_index(severity_names, json_text_at(verdict, "severity"));
    const char *same_as = json_text_at(verdict, "same_as");
    const struct finding *same = finding_with_id(findings, same_as);
    bool is_gone = same_as && !(same && text_equal(same->title, opinion->same_title));
    return (struct judgement){.id = opinion->claim.finding.id,
                              .keep = json_true_at(verdict, "keep") || is_gone,
                              .reason = opinion->reason,
                              .severity = severity < 0 ? SEVERITY_NONE : (enum severity)severity,
                              .is_minor = is_minor,
                              .has_stubs = json_true_at(verdict, "stubbed"),
                              .same_as = is_gone ? NULL : same_as};
}

static const struct opinion *opinion_on(const struct opinions *opinions,
                                        const struct finding *finding)
{
    list_each (opinion, &opinions->list) {
        const struct finding *claim = &opinion->claim.finding;
        if (text_equal(claim->id, finding->id) && text_equal(claim->title, finding->title) &&
            text_equal(claim->body, finding->body) && claim->evidence == finding->evidence &&
            text_equal(claim->reproducer, finding->reproducer) &&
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

static struct thresholds thresholds_of(const struct review *review)
{
    const struct settings *settings = &review->project.settings;
    return (struct thresholds){settings->review.min_severity, settings->review.fail_on};
}

int opinions_gather(struct opinions *opinions, struct finding_list *findings, struct error *err)
{
    const struct review *review = opinions->review;
    size_t first = opinions->list.count;
    list_each (finding, findings) {
        if (!needs_opinion(review, finding) || opinion_on(opinions, finding))
            continue;
        struct opinion *opinion = list_add(&opinions->list);
        *opinion = (struct opinion){briefed_claim_of(review, finding), .ending = DIALOGUE_FAILED};
    }
    size_t count = opinions->list.count - first;
    if (count)
        review_progress(review, "getting a second opinion on %zu finding%s", count,
                        text_plural(count));
    opinions->findings = findings;
    if (ask(opinions, first, err) < 0)
        return -1;
    struct judgements judgements = {0};
    list_each (finding, findings) {
        const struct opinion *opinion = opinion_on(opinions, finding);
        if (needs_opinion(review, finding) && opinion && opinion->verdict)
            *list_add(&judgements) = judgement_of(opinion, findings);
    }
    findings_judge(findings, &judgements, thresholds_of(review));
    findings_rank(findings, INT64_MAX);
    free(judgements.items);
    return 0;
}

/* A misled model could drop anything, so it cannot drop these unseen. */
static void note_grave_drops(struct report *report, const struct opinions *opinions)
{
    enum severity least = SMALLER(SEVERITY_HIGH, thresholds_of(opinions->review).fail_on);
    list_each (finding, &report->findings) {
        const struct opinion *opinion = opinion_on(opinions, finding);
        if (opinion && finding->standing == STANDING_DROPPED && finding_is_proved(finding) &&
            finding->severity >= least && text_equal(finding->reason, opinion->reason))
            report_note(report, "A replay showed \"%.*s\" (%s), but it was dropped by the %s",
                        (int)utf8_prefix(finding->title, strlen(finding->title), NOTED_TITLE_MAX),
                        finding->title, severity_names[finding->severity], finding->reason);
    }
}

void opinions_close(struct opinions *opinions, struct report *report)
{
    const struct opinion *undecided = NULL;
    size_t undecided_count = 0;
    list_each (opinion, &opinions->list) {
        if (opinion->ending == DIALOGUE_OVER_BUDGET)
            report_degrade(report, STATUS_PARTIAL,
                           "a limit was reached before the second opinions were done");
        if (!opinion->verdict && opinion->reason) {
            undecided = opinion;
            undecided_count++;
        }
    }
    if (undecided)
        report_note(report, "%zu finding%s got no second opinion (%s).", undecided_count,
                    text_plural(undecided_count), undecided->reason);
    note_grave_drops(report, opinions);
    list_each (opinion, &opinions->list) {
        briefed_claim_free(&opinion->claim);
        free(opinion->reason);
        json_decref(opinion->verdict);
        free(opinion->same_title);
    }
    free(opinions->list.items);
    free(opinions);
}
