#include "runner/github/state.h"

#include "base/text.h"
#include "runner/github/marker.h"

#include <stdlib.h>
#include <string.h>

enum { PATCH_IDS_MAX = 4096, CHECKS_KEPT_MAX = 50, SHORT_TEXT_MAX = 200, REASON_MAX = 1000 };

static const struct field state_fields[] = {
    FIELD(struct state, verdict, FIELD_RECORD, .record = &report_type, .required = true),
    FIELD(struct state, patch_ids, FIELD_STRINGS),
    FIELD(struct state, replies_through, FIELD_INTEGER),
    FIELD(struct state, progress, FIELD_TEXT),
};
static const struct record_type state_type = RECORD_TYPE(struct state, state_fields);

bool finding_is_posted(const struct finding *finding)
{
    return (finding->earlier || finding->disposition != DISPOSITION_DROPPED) &&
           !finding->duplicate_of;
}

struct finding *findings_find(const struct finding_list *findings, const char *id)
{
    list_each (finding, findings)
        if (finding_is_posted(finding) && strcmp(finding->id, id) == 0)
            return finding;
    return NULL;
}

void finding_make_earlier(struct finding *finding)
{
    finding->earlier = true;
    /* Dropped means here that its code is gone, with no script to show that the fault is. */
    if (finding->disposition != DISPOSITION_DROPPED)
        finding->disposition = DISPOSITION_DUPLICATE;
}

void findings_add_earlier(struct finding_list *findings, const struct finding *finding)
{
    struct finding *slot = list_add(findings);
    for (; slot > findings->items && slot[-1].severity < finding->severity; slot--)
        slot[0] = slot[-1];
    record_copy(&finding_type, slot, finding);
    finding_make_earlier(slot);
}

static void add_patch_id(struct strings *ids, const char *id)
{
    if (id && ids->count < PATCH_IDS_MAX && marker_word_is_valid(id) && !strings_contain(ids, id))
        strings_add(ids, id);
}

static void record_patch_ids(struct state *state, const struct report *report)
{
    struct strings ids = {0};
    list_each (file, &report->files)
        if (file->reviewed || text_equal(file->reason, LEFT_OUT_UNCHANGED))
            add_patch_id(&ids, file->patch_id);
    /* Only a complete review knows that the others are gone from the change. */
    if (report->status != STATUS_COMPLETE)
        list_each (id, &state->patch_ids)
            add_patch_id(&ids, *id);
    strings_free(&state->patch_ids);
    state->patch_ids = ids;
}

void state_record(struct state *state, const struct report *report)
{
    struct report verdict;
    report_init(&verdict);
    verdict.status = report->status;
    verdict.reason = xstrdup(report->reason);
    verdict.base = xstrdup(report->base);
    verdict.head = xstrdup(report->head);
    list_each (finding, &report->findings)
        if (finding_is_posted(finding))
            findings_add_earlier(&verdict.findings, finding);
    list_each (check, &report->checks)
        if (check_is_broken_by_change(check) && verdict.checks.count < CHECKS_KEPT_MAX)
            *list_add(&verdict.checks) = (struct check_result){
                .name = xstrdup(""), .head_exit = check->head_exit, .base_exit = check->base_exit};
    record_patch_ids(state, report);
    report_free(&state->verdict);
    state->verdict = verdict;
    replace_text(&state->progress, NULL);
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

static void thin_finding(json_t *finding, enum detail detail)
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

char *finding_marker(const struct finding *finding, const char *workflow, size_t max)
{
    cleanup_json json_t *data = json_hide_secrets(record_to_json(&finding_type, finding));
    struct marker marker = {MARKER_FINDING, (char *)workflow, finding->id, data};
    for (enum detail detail = DETAIL_ALL; detail <= DETAIL_IDENTITY; detail++) {
        thin_finding(data, detail);
        char *line = marker_write(&marker, max);
        if (line)
            return line;
    }
    marker.data = NULL;
    return marker_write(&marker, SIZE_MAX);
}

static void halve(json_t *array)
{
    for (size_t kept = json_array_size(array) / 2; json_array_size(array) > kept;)
        json_array_remove(array, json_array_size(array) - 1);
}

/* Step by step: what the inline comments also hold, the others' prose, patch ids (those files are
 * reviewed again), reproducers, and last the mildest findings. False once nothing is left to lose.
 */
static bool thin_state(json_t *data, const json_t *commented, int step)
{
    json_t *findings = json_at(data, "verdict.findings");
    json_t *patch_ids = json_at(data, "patch_ids");
    bool out_of_patch_ids = step > 2 && !json_array_size(patch_ids);
    bool had_details = false;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        bool has_comment = json_object_get(commented, json_text_at(finding, "id"));
        had_details |= json_at(finding, "reproducer") || *json_text_at(finding, "body");
        if (out_of_patch_ids || (has_comment && step >= 1))
            thin_finding(finding, DETAIL_IDENTITY);
        else
            thin_finding(finding, step >= 2 ? DETAIL_NO_PROSE : DETAIL_ALL);
    }
    if (step <= 2 || (out_of_patch_ids && had_details))
        return true;
    json_t *list = out_of_patch_ids ? findings : patch_ids;
    bool any = json_array_size(list);
    halve(list);
    return any;
}

char *state_marker(const struct state *state, const json_t *commented, const char *workflow,
                   const char *run, size_t max)
{
    cleanup_json json_t *data = json_hide_secrets(record_to_json(&state_type, state));
    json_t *verdict = json_at(data, "verdict");
    json_object_del(verdict, "usage");
    json_object_del(verdict, "sandbox");
    shorten(verdict, "reason", REASON_MAX);
    drop_empty_members(verdict);
    struct marker marker = {MARKER_SUMMARY, (char *)workflow, (char *)run, data};
    for (int step = 0; thin_state(data, commented, step); step++) {
        char *line = marker_write(&marker, max);
        if (line)
            return line;
    }
    marker.data = NULL;
    return marker_write(&marker, SIZE_MAX);
}

int state_from_json(struct state *out, const json_t *data, struct error *err)
{
    *out = (struct state){0};
    if (record_from_json(&state_type, out, data, err) < 0)
        return -1;
    list_each (finding, &out->verdict.findings) {
        if (!marker_word_is_valid(finding->id)) {
            state_free(out);
            return error_set(err, 0, "a finding's id is not valid");
        }
    }
    return 0;
}

void state_free(struct state *state)
{
    record_free(&state_type, state);
}
