#include "runner/github/state.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/finding/reconcile.h"
#include "runner/github/marker.h"
#include "runner/render/markdown.h"
#include "runner/report/policy.h"

#include <string.h>

/* So many reviewed files are worth more than the reproducers. They take a third of the room. */
enum { FILES_BEFORE_REPRODUCERS = 400 };
enum {
    CAVEATS_KEPT_MAX = 5,
    CHECKS_KEPT_MAX = 50,
    CHECK_NAME_MAX = 60,
    SHORT_TEXT_MAX = 200,
    REASON_MAX = 1000
};

static const struct field feature_fields[] = {
    FIELD(struct github_features, check_run, FIELD_BOOL),
    FIELD(struct github_features, resolve_threads, FIELD_BOOL),
};
static const struct record_type features_type = RECORD_TYPE(struct github_features, feature_fields);

static const struct field state_fields[] = {
    {"verdict", offsetof(struct comment_state, last_report), FIELD_RECORD, .required = true,
     .record = &report_type},
    FIELD(struct comment_state, is_only_read, FIELD_BOOL),
    FIELD(struct comment_state, description, FIELD_RECORD, .record = &description_type),
    FIELD(struct comment_state, patch_ids, FIELD_STRINGS),
    FIELD(struct comment_state, reviewed_head, FIELD_TEXT),
    FIELD(struct comment_state, reviewed_base, FIELD_TEXT),
    FIELD(struct comment_state, replies_through, FIELD_INTEGER),
    FIELD(struct comment_state, progress, FIELD_TEXT),
    FIELD(struct comment_state, base_ref, FIELD_TEXT),
    FIELD(struct comment_state, run_url, FIELD_TEXT),
    FIELD(struct comment_state, revision, FIELD_TEXT),
    FIELD(struct comment_state, features, FIELD_RECORD, .record = &features_type),
    FIELD(struct comment_state, paused, FIELD_BOOL),
    FIELD(struct comment_state, pause_comment, FIELD_INTEGER),
    FIELD(struct comment_state, resolved, FIELD_STRINGS),
    FIELD(struct comment_state, cost, FIELD_RECORD, .record = &total_cost_type),
};
static const struct record_type state_type = RECORD_TYPE(struct comment_state, state_fields);

void state_add_finding(struct comment_state *state, const struct finding *finding)
{
    struct finding_list *findings = &state->last_report.findings;
    struct finding *slot = list_add(findings);
    for (; slot > findings->items && slot[-1].severity < finding->severity; slot--)
        slot[0] = slot[-1];
    record_copy(&finding_type, slot, finding);
    finding_mark_posted(slot);
}

void state_remove_finding(struct comment_state *state, const char *id)
{
    struct finding_list *findings = &state->last_report.findings;
    struct finding *finding = finding_with_id(findings, id);
    if (!finding)
        return;
    finding_free(finding);
    list_remove(findings, finding);
}

/* A new value: the few settings that decide the exit code. The others may not be fit to publish. */
static json_t *policy_of(const struct report *report)
{
    struct review_policy policy = policy_of_report(report);
    /* SEVERITY_NONE has no name, and so is left out. */
    return json_pack("{s{ss* sb}}", "review", "fail_on", severity_names[policy.fail_on],
                     "fail_on_checks", policy.fail_on_checks);
}

static void record_reviewed_files(struct comment_state *next, const struct comment_state *state,
                                  const struct outcome *outcome)
{
    const struct report *report = outcome->report;
    outcome_remembered(&next->patch_ids, outcome, &state->patch_ids);
    /* A run that ended before it listed the files keeps the old ids, and so their commits. */
    bool has_listed = report->files.count && report->head && report->base;
    next->reviewed_head = xstrdup(has_listed ? report->head : state->reviewed_head);
    next->reviewed_base = xstrdup(has_listed ? report->base : state->reviewed_base);
    next->patch_paths = json_object();
    list_each (file, &report->files)
        if (file->patch_id)
            json_set_text(next->patch_paths, file->patch_id, file->path);
}

/* A review of one push describes only that push, and an unfinished one may describe only a part. */
static void record_description(struct comment_state *next, const struct comment_state *state,
                               const struct outcome *outcome)
{
    const struct report *report = outcome->report;
    if (text_is_blank(report->summary) || report_unchanged_files(report) ||
        (outcome->status != STATUS_COMPLETE && state->description.text))
        record_copy(&description_type, &next->description, &state->description);
    else
        next->description = (struct description){markdown_clean(report->summary, SHORT_SUMMARY_MAX),
                                                 xstrdup(report->head)};
}

/* The state has no room for the files and checks. So it keeps what they would make of the verdict
 * once every finding is dismissed. */
static void record_evidence(struct comment_state *next, const struct report *report)
{
    struct report bare = *report;
    bare.findings = (struct finding_list){0};
    bare.caveats = (struct strings){0};
    cleanup_outcome struct outcome outcome = outcome_of(&bare);
    next->is_only_read = outcome.is_only_read;
    if (outcome.verdict == VERDICT_INCONCLUSIVE && outcome.status == STATUS_COMPLETE &&
        !outcome.caveats.count)
        report_caveat(&next->last_report, "The report lacks the evidence for a clean review.");
}

/* Secrets are hidden first, as one that the cut divides would no longer be recognised. */
static char *start_of(const char *text, size_t max)
{
    cleanup_free char *hidden = secret_hide(text);
    return xstrndup(hidden, utf8_prefix(hidden, strlen(hidden), max));
}

static void record_broken_checks(struct report *kept, const struct report *report)
{
    size_t tests = 0;
    list_each (check, &report->checks) {
        if (check->result != CHECK_BROKEN || kept->checks.count == CHECKS_KEPT_MAX)
            continue;
        struct check_result *copy = list_add(&kept->checks);
        *copy = (struct check_result){.name = start_of(check->name, CHECK_NAME_MAX),
                                      .result = CHECK_BROKEN,
                                      .head_exit = check->head_exit,
                                      .base_exit = check->base_exit};
        list_each (name, &check->tests.broken)
            if (tests++ < STATE_TESTS_MAX)
                *list_add(&copy->tests.broken) = start_of(*name, SHORT_TEXT_MAX);
    }
}

struct outcome state_outcome(const struct comment_state *state)
{
    struct outcome outcome = outcome_of(&state->last_report);
    outcome.is_only_read = outcome.verdict == VERDICT_CLEAN && state->is_only_read;
    return outcome;
}

void state_record(struct comment_state *state, const struct outcome *outcome)
{
    const struct report *report = outcome->report;
    struct comment_state next = {
        .last_report = {.schema = REPORT_SCHEMA,
                        .status = outcome->status,
                        .reason = xstrdup(outcome->reason),
                        .base = xstrdup(report->base),
                        .head = xstrdup(report->head),
                        .merge = {xstrdup(report->merge.target), report->merge.state}},
        .replies_through = LARGER(state->replies_through, report->replies_through),
        .features = state->features,
        .paused = state->paused,
        .pause_comment = state->pause_comment};
    /* A run that ended before it read the settings leaves the known ones. */
    const struct report *configured = report->config ? report : &state->last_report;
    next.last_report.config = configured->config ? policy_of(configured) : NULL;
    next.last_report.environment.automatic = configured->environment.automatic;
    strings_add_all(&next.resolved, &state->resolved);
    record_copy(&total_cost_type, &next.cost, &state->cost);
    for (size_t i = 0; i < SMALLER(outcome->caveats.count, CAVEATS_KEPT_MAX); i++)
        *list_add(&next.last_report.caveats) = start_of(outcome->caveats.items[i], REASON_MAX);
    list_each (finding, &report->findings)
        if (finding_is_posted(finding))
            state_add_finding(&next, finding);
    record_broken_checks(&next.last_report, report);
    record_reviewed_files(&next, state, outcome);
    record_evidence(&next, report);
    record_description(&next, state, outcome);
    state_free(state);
    *state = next;
}

static void shorten(json_t *object, const char *key, size_t max)
{
    const char *text = json_text_at(object, key);
    if (text)
        json_object_set_new(object, key, json_stringn(text, utf8_prefix(text, strlen(text), max)));
}

/* Null, false and empty mean what a missing key means. */
static void drop_empty_members(json_t *object)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value)
    {
        if (json_is_null(value) || json_is_false(value) ||
            (json_is_array(value) && !json_array_size(value)))
            json_object_del(object, key);
    }
}

enum detail { DETAIL_ALL, DETAIL_NO_PROSE, DETAIL_IDENTITY };

static void trim_finding(json_t *finding, enum detail detail)
{
    json_object_del(finding, "runs");
    json_object_del(finding, "models");
    if (detail >= DETAIL_NO_PROSE) {
        shorten(finding, "body", SHORT_TEXT_MAX);
        json_object_del(finding, "suggestion");
        json_object_del(finding, "reason");
    }
    if (detail == DETAIL_IDENTITY) {
        shorten(finding, "body", 0);
        shorten(finding, "title", SHORT_TEXT_MAX);
        json_object_del(finding, "reproducer");
        json_object_del(finding, "expect");
        /* Part of a quote would match nothing, and the id alone still prevents a repeat. */
        if (json_string_length(json_at(finding, "quote")) > 5 * SHORT_TEXT_MAX)
            json_object_del(finding, "quote");
    }
    drop_empty_members(finding);
}

char *finding_marker(const struct finding *finding, const char *workflow, const char *run,
                     size_t max)
{
    cleanup_json json_t *data = json_hide_secrets(record_to_json(&finding_type, finding));
    json_set_text(data, "posted_by", run);
    struct marker marker = {MARKER_FINDING, (char *)workflow, finding->id, data};
    for (enum detail detail = DETAIL_ALL; detail <= DETAIL_IDENTITY; detail++) {
        trim_finding(data, detail);
        char *line = marker_write(&marker, max);
        if (line)
            return line;
    }
    marker.data = NULL;
    return marker_write(&marker, SIZE_MAX);
}

/* A state's JSON while it is made to fit. */
struct fitting {
    const struct comment_state *state;
    const json_t *commented;
    struct marker marker;
    size_t max;
    json_t *findings; /* all of them, the gravest first; the marker's data has the first few */
};

static void trim_findings(const struct fitting *fitting, enum detail with_comment,
                          enum detail without)
{
    for (size_t i = 0; i < json_array_size(fitting->findings); i++) {
        json_t *finding = json_array_get(fitting->findings, i);
        bool has_comment = json_object_get(fitting->commented, json_text_at(finding, "id"));
        trim_finding(finding, has_comment ? with_comment : without);
    }
}

/* An open finding that is in neither the state nor a comment is found again only if its file is
 * read again. So this gives a new array of at most `max` patch ids, without the files of such
 * findings past the first `kept`. It is empty if one of those files cannot be told. */
static json_t *ids_safe_to_keep(const struct fitting *fitting, size_t kept, size_t max)
{
    const struct comment_state *state = fitting->state;
    cleanup_json json_t *lost_in = json_object();
    for (size_t i = kept; i < state->last_report.findings.count; i++) {
        const struct finding *finding = &state->last_report.findings.items[i];
        if (finding_is_open(finding) && !json_object_get(fitting->commented, finding->id))
            json_object_set_new_nocheck(lost_in, finding->path, json_true());
    }
    json_t *ids = json_array();
    list_each (id, &state->patch_ids) {
        const char *path = json_string_value(json_object_get(state->patch_paths, *id));
        if ((!path || json_object_del(lost_in, path) < 0) && json_array_size(ids) < max)
            json_array_append_new(ids, json_text(*id));
    }
    if (json_object_size(lost_in))
        json_array_clear(ids);
    return ids;
}

/* A new marker with the first so many findings and files, or NULL if that is too long. */
static char *write_with(const struct fitting *fitting, size_t findings, size_t files)
{
    json_t *kept = json_array();
    for (size_t i = 0; i < findings; i++)
        json_array_append(kept, json_array_get(fitting->findings, i));
    json_t *data = fitting->marker.data;
    json_object_set_new(json_at(data, "verdict"), "findings", kept);
    json_object_set_new(data, "patch_ids", ids_safe_to_keep(fitting, findings, files));
    return marker_write(&fitting->marker, fitting->max);
}

/* Bisects for the largest `*count` that fits, from `least` up to its present value. It points at
 * `*findings` or `*files`. Returns a new marker, or NULL if even `least` is too many. */
static char *write_most(const struct fitting *fitting, const size_t *findings, const size_t *files,
                        size_t *count, size_t least)
{
    size_t too_many = *count + 1;
    *count = least;
    char *best = write_with(fitting, *findings, *files);
    while (best && least + 1 < too_many) {
        *count = least + (too_many - least) / 2;
        char *line = write_with(fitting, *findings, *files);
        if (line)
            replace_text(&best, line);
        *(line ? &least : &too_many) = *count;
    }
    return best;
}

/* Each step gives up something that costs more to lose. Whatever room the findings then leave goes
 * to the reviewed files. */
static char *fit_state(const struct fitting *fitting)
{
    static const struct {
        enum detail with_comment, without;
        size_t least_files;
    } steps[] = {
        {DETAIL_ALL, DETAIL_ALL, SIZE_MAX},
        {DETAIL_IDENTITY, DETAIL_ALL, SIZE_MAX},
        {DETAIL_IDENTITY, DETAIL_NO_PROSE, FILES_BEFORE_REPRODUCERS},
        {DETAIL_IDENTITY, DETAIL_IDENTITY, 0},
    };
    size_t findings = json_array_size(fitting->findings);
    size_t all_files = fitting->state->patch_ids.count;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        trim_findings(fitting, steps[i].with_comment, steps[i].without);
        size_t files = all_files;
        char *line = write_most(fitting, &findings, &files, &files,
                                SMALLER(steps[i].least_files, all_files));
        if (line)
            return line;
    }
    size_t files = SMALLER(FILES_BEFORE_REPRODUCERS, fitting->max / (4 * PATCH_ID_LENGTH));
    return write_most(fitting, &findings, &files, &findings, 0);
}

char *state_marker(const struct comment_state *state, const json_t *commented, const char *workflow,
                   const char *run, size_t max)
{
    cleanup_json json_t *data = json_hide_secrets(record_to_json(&state_type, state));
    json_t *last = json_at(data, "verdict");
    cleanup_json json_t *findings = json_incref(json_at(last, "findings"));
    json_object_del(last, "usage");
    json_object_del(last, "sandbox");
    json_object_del(last, "run");
    shorten(last, "reason", REASON_MAX);
    drop_empty_members(json_at(last, "environment"));
    drop_empty_members(last);
    struct fitting fitting = {
        state, commented, {MARKER_SUMMARY, (char *)workflow, (char *)run, data}, max, findings};
    char *line = fit_state(&fitting);
    fitting.marker.data = NULL;
    return line ? line : marker_write(&fitting.marker, SIZE_MAX);
}

int state_from_json(struct comment_state *out, const json_t *data, struct error *err)
{
    *out = (struct comment_state){0};
    if (record_from_json(&state_type, out, data, err) < 0)
        return -1;
    if (!json_at(data, "cost"))
        out->cost.is_incomplete = true;
    if (!out->reviewed_head && !out->reviewed_base && out->last_report.base) {
        out->reviewed_head = xstrdup(out->last_report.head);
        out->reviewed_base = xstrdup(out->last_report.base);
    }
    list_each (finding, &out->last_report.findings) {
        if (!marker_word_is_valid(finding->id)) {
            state_free(out);
            return error_set(err, 0, "a finding's id is not valid");
        }
        /* Older state has no commit for each finding. If that run found the merge base, it also
         * moved the lines of open and dismissed findings to its own commits, so use those. */
        const struct report *last = &out->last_report;
        if (!finding->commit && last->base &&
            (finding->standing == STANDING_POSTED || finding->standing == STANDING_DISMISSED))
            finding->commit = xstrdup(finding->side == SIDE_HEAD ? last->head : last->base);
    }
    return 0;
}

void state_free(struct comment_state *state)
{
    json_decref(TAKE(state->patch_paths));
    record_free(&state_type, state);
}
