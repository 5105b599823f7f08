#include "runner/report/environment.h"

static const struct field tool_fields[] = {
    FIELD(struct tool_summary, name, FIELD_TEXT, .required = true),
    FIELD(struct tool_summary, wanted, FIELD_TEXT),
    FIELD(struct tool_summary, version, FIELD_TEXT),
    FIELD(struct tool_summary, installed, FIELD_BOOL),
};
const struct record_type tool_summary_type = RECORD_TYPE(struct tool_summary, tool_fields);

static const struct field trial_fields[] = {
    FIELD(struct recipe_trial, model, FIELD_TEXT),
    FIELD(struct recipe_trial, passed, FIELD_INTEGER),
    FIELD(struct recipe_trial, failed, FIELD_INTEGER),
    FIELD(struct recipe_trial, left_out, FIELD_STRINGS),
    FIELD(struct recipe_trial, remark, FIELD_TEXT),
    FIELD(struct recipe_trial, failure, FIELD_TEXT),
    FIELD(struct recipe_trial, hosts, FIELD_STRINGS),
};
const struct record_type recipe_trial_type = RECORD_TYPE(struct recipe_trial, trial_fields);

static const struct field environment_fields[] = {
    {.name = "auto", .offset = offsetof(struct environment_summary, automatic), .kind = FIELD_BOOL},
    FIELD(struct environment_summary, detected, FIELD_STRINGS),
    FIELD(struct environment_summary, tools, FIELD_LIST, .record = &tool_summary_type),
    FIELD(struct environment_summary, hosts, FIELD_STRINGS),
    FIELD(struct environment_summary, install_hosts, FIELD_STRINGS),
    FIELD(struct environment_summary, plan, FIELD_JSON),
    FIELD(struct environment_summary, recipe, FIELD_TEXT),
    FIELD(struct environment_summary, recipe_trial, FIELD_RECORD, .record = &recipe_trial_type),
    FIELD(struct environment_summary, detected_steps, FIELD_STRINGS),
    FIELD(struct environment_summary, sides, FIELD_JSON),
    FIELD(struct environment_summary, env, FIELD_STRINGS),
    FIELD(struct environment_summary, path, FIELD_STRINGS),
};
const struct record_type environment_summary_type =
    RECORD_TYPE(struct environment_summary, environment_fields);

void environment_summary_free(struct environment_summary *summary)
{
    record_free(&environment_summary_type, summary);
}
