#include "runner/finding/finding.h"

#include "base/text.h"

#include <stdlib.h>

const char *const evidence_names[] = {"refuted", "unverified",   "preexisting", "uncompared",
                                      "stubbed", "demonstrated", "regression",  NULL};
const char *const standing_names[] = {"inline", "summary",  "merged",    "dropped", "posted",
                                      "fixed",  "outdated", "dismissed", NULL};
static const char *const proximity_names[] = {"none", "file", "diff", NULL};

static const struct field run_fields[] = {
    FIELD(struct proof_run, side, FIELD_ENUM, .names = side_names),
    FIELD(struct proof_run, exit, FIELD_OPTIONAL),
    FIELD(struct proof_run, output, FIELD_TEXT, .required = true),
    FIELD(struct proof_run, with_fix, FIELD_BOOL),
    FIELD(struct proof_run, missing, FIELD_TEXT),
};
static const struct record_type run_type = RECORD_TYPE(struct proof_run, run_fields);

static const struct field finding_fields[] = {
    FIELD(struct finding, id, FIELD_TEXT, .required = true),
    FIELD(struct finding, path, FIELD_TEXT, .required = true),
    FIELD(struct finding, side, FIELD_ENUM, .names = side_names),
    FIELD(struct finding, start_line, FIELD_INTEGER),
    FIELD(struct finding, line, FIELD_INTEGER, .required = true),
    FIELD(struct finding, commit, FIELD_TEXT),
    FIELD(struct finding, merged_into, FIELD_TEXT),
    FIELD(struct finding, quote, FIELD_TEXT),
    FIELD(struct finding, proximity, FIELD_ENUM, .names = proximity_names),
    FIELD(struct finding, affected_path, FIELD_TEXT),
    FIELD(struct finding, affected_line, FIELD_NONZERO),
    FIELD(struct finding, severity, FIELD_ENUM, .names = severity_names, .required = true),
    FIELD(struct finding, title, FIELD_TEXT, .required = true),
    FIELD(struct finding, body, FIELD_TEXT, .required = true),
    FIELD(struct finding, suggestion, FIELD_TEXT),
    FIELD(struct finding, reproducer, FIELD_TEXT),
    FIELD(struct finding, expect, FIELD_TEXT),
    FIELD(struct finding, timeout_seconds, FIELD_NONZERO),
    FIELD(struct finding, models, FIELD_STRINGS),
    FIELD(struct finding, evidence, FIELD_ENUM, .names = evidence_names, .required = true),
    FIELD(struct finding, fix_verified, FIELD_BOOL),
    FIELD(struct finding, committable, FIELD_BOOL),
    FIELD(struct finding, fix_problem, FIELD_TEXT),
    FIELD(struct finding, folded, FIELD_BOOL),
    FIELD(struct finding, reason, FIELD_TEXT),
    FIELD(struct finding, dismissed_by, FIELD_TEXT),
    FIELD(struct finding, duplicate_of, FIELD_TEXT),
    FIELD(struct finding, runs, FIELD_LIST, .record = &run_type),
};

/* Report schema 1 stores a standing as three fields. */
enum disposition { AS_INLINE, AS_SUMMARY, AS_DUPLICATE, AS_DROPPED };
enum stored_state { AS_OPEN, AS_FIXED, AS_DISMISSED };

struct stored_standing {
    enum disposition disposition;
    bool earlier;
    enum stored_state state;
};

static const char *const disposition_names[] = {"inline", "summary", "duplicate", "dropped", NULL};
static const char *const state_names[] = {"open", "fixed", "dismissed", NULL};
static const struct field stored_fields[] = {
    FIELD(struct stored_standing, disposition, FIELD_ENUM, .names = disposition_names),
    FIELD(struct stored_standing, earlier, FIELD_BOOL),
    FIELD(struct stored_standing, state, FIELD_ENUM, .names = state_names),
};
static const struct record_type stored_type = RECORD_TYPE(struct stored_standing, stored_fields);

static void write_standing(json_t *object, const void *record)
{
    static const struct stored_standing stored_forms[] = {
        [STANDING_INLINE] = {AS_INLINE, false, AS_OPEN},
        [STANDING_SUMMARY] = {AS_SUMMARY, false, AS_OPEN},
        [STANDING_MERGED] = {AS_DUPLICATE, false, AS_OPEN},
        [STANDING_DROPPED] = {AS_DROPPED, false, AS_OPEN},
        [STANDING_POSTED] = {AS_DUPLICATE, true, AS_OPEN},
        [STANDING_FIXED] = {AS_DUPLICATE, true, AS_FIXED},
        [STANDING_OUTDATED] = {AS_DROPPED, true, AS_OPEN},
        [STANDING_DISMISSED] = {AS_DUPLICATE, true, AS_DISMISSED},
    };
    const struct finding *finding = record;
    json_object_update_new(object, record_to_json(&stored_type, &stored_forms[finding->standing]));
}

static enum standing standing_from(const struct stored_standing *stored)
{
    if (stored->state != AS_OPEN)
        return stored->state == AS_FIXED ? STANDING_FIXED : STANDING_DISMISSED;
    if (stored->disposition == AS_DROPPED)
        return stored->earlier ? STANDING_OUTDATED : STANDING_DROPPED;
    if (stored->earlier || stored->disposition == AS_DUPLICATE)
        return STANDING_POSTED;
    return stored->disposition == AS_INLINE ? STANDING_INLINE : STANDING_SUMMARY;
}

static int read_standing(void *record, const json_t *object, struct error *err)
{
    struct finding *finding = record;
    struct stored_standing stored = {0};
    if (record_from_json(&stored_type, &stored, object, err) < 0)
        return -1;
    finding->standing = finding->duplicate_of ? STANDING_MERGED : standing_from(&stored);
    if (finding->start_line == 0 || finding->start_line > finding->line)
        finding->start_line = finding->line;
    return 0;
}

const struct record_type finding_type =
    RECORD_TYPE(struct finding, finding_fields, .finish_writing = write_standing,
                .finish_reading = read_standing);

void finding_set_standing(struct finding *finding, enum standing standing, const char *format, ...)
{
    replace_text(&finding->reason, FORMAT_ARGUMENTS(format));
    finding->standing = standing;
}

enum finding_group finding_group(const struct finding *finding)
{
    if (finding->standing == STANDING_MERGED)
        return GROUP_MERGED;
    if (finding->standing > STANDING_POSTED)
        return GROUP_CLOSED;
    if (finding->standing == STANDING_DROPPED || finding->evidence == EVIDENCE_REFUTED)
        return GROUP_DROPPED;
    return finding->evidence == EVIDENCE_PREEXISTING ? GROUP_PREEXISTING : GROUP_OPEN;
}

bool finding_is_open(const struct finding *finding)
{
    return finding_group(finding) == GROUP_OPEN;
}

bool finding_is_folded(const struct finding *finding)
{
    /* A merge with another finding may have raised its severity since. */
    return finding->folded && finding->severity == SEVERITY_LOW && finding_is_open(finding);
}

bool finding_is_pending(const struct finding *finding)
{
    return finding->standing == STANDING_INLINE || finding->standing == STANDING_SUMMARY;
}

bool finding_is_earlier(const struct finding *finding)
{
    return finding->standing >= STANDING_POSTED;
}

bool finding_is_posted(const struct finding *finding)
{
    return finding_is_pending(finding) || finding_is_earlier(finding);
}

bool finding_was_reproduced(const struct finding *finding)
{
    return finding->reproducer && finding->evidence >= EVIDENCE_PREEXISTING;
}

bool finding_is_proved(const struct finding *finding)
{
    return finding->evidence > EVIDENCE_PREEXISTING;
}

struct finding *finding_with_id(const struct finding_list *list, const char *id)
{
    if (list && id)
        list_each (finding, list)
            if (text_equal(finding->id, id))
                return finding;
    return NULL;
}

struct finding *posted_finding_with_id(const struct finding_list *list, const char *id)
{
    list_each (finding, list)
        if (finding_is_posted(finding) && text_equal(finding->id, id))
            return finding;
    return NULL;
}

void finding_forget_runs(struct finding *finding)
{
    list_each (run, &finding->runs)
        record_free(&run_type, run);
    free(TAKE(finding->runs.items));
    finding->runs.count = 0;
}

void finding_free(struct finding *finding)
{
    record_free(&finding_type, finding);
}

void finding_list_free(struct finding_list *list)
{
    list_free(list, finding_free);
}
