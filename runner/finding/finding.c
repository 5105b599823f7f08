#include "runner/finding/finding.h"

#include <stdlib.h>

const char *const evidence_names[] = {"refuted",      "unverified", "preexisting",
                                      "demonstrated", "regression", NULL};
const char *const disposition_names[] = {"inline", "summary", "duplicate", "dropped", NULL};
const char *const finding_state_names[] = {"open", "fixed", "dismissed", NULL};

static const struct field run_fields[] = {
    FIELD(struct proof_run, side, FIELD_ENUM, .names = side_names),
    FIELD(struct proof_run, exit, FIELD_OPTIONAL),
    FIELD(struct proof_run, output, FIELD_TEXT, .required = true),
    FIELD(struct proof_run, with_fix, FIELD_BOOL),
};
static const struct record_type run_type = RECORD_TYPE(struct proof_run, run_fields);

static const struct field finding_fields[] = {
    FIELD(struct finding, id, FIELD_TEXT, .required = true),
    FIELD(struct finding, path, FIELD_TEXT, .required = true),
    FIELD(struct finding, side, FIELD_ENUM, .names = side_names),
    FIELD(struct finding, start_line, FIELD_INTEGER),
    FIELD(struct finding, line, FIELD_INTEGER, .required = true),
    FIELD(struct finding, quote, FIELD_TEXT),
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
    FIELD(struct finding, disposition, FIELD_ENUM, .names = disposition_names),
    FIELD(struct finding, reason, FIELD_TEXT),
    FIELD(struct finding, duplicate_of, FIELD_TEXT),
    FIELD(struct finding, earlier, FIELD_BOOL),
    FIELD(struct finding, state, FIELD_ENUM, .names = finding_state_names),
    FIELD(struct finding, runs, FIELD_LIST, .record = &run_type),
};
const struct record_type finding_type = RECORD_TYPE(struct finding, finding_fields);

bool finding_is_open(const struct finding *finding)
{
    return finding->state == FINDING_OPEN && finding->disposition != DISPOSITION_DROPPED &&
           !finding->duplicate_of && finding->evidence != EVIDENCE_PREEXISTING &&
           finding->evidence != EVIDENCE_REFUTED;
}

void finding_free(struct finding *finding)
{
    record_free(&finding_type, finding);
}

void finding_list_free(struct finding_list *list)
{
    list_each (finding, list)
        finding_free(finding);
    free(list->items);
    *list = (struct finding_list){0};
}
