#include "runner/report/environment.h"

static const struct field tool_fields[] = {
    FIELD(struct tool_summary, name, FIELD_TEXT, .required = true),
    FIELD(struct tool_summary, wanted, FIELD_TEXT),
    FIELD(struct tool_summary, version, FIELD_TEXT),
    FIELD(struct tool_summary, installed, FIELD_BOOL),
};
const struct record_type tool_summary_type = RECORD_TYPE(struct tool_summary, tool_fields);

static const struct field environment_fields[] = {
    {.name = "auto", .offset = offsetof(struct environment_summary, automatic), .kind = FIELD_BOOL},
    FIELD(struct environment_summary, detected, FIELD_STRINGS),
    FIELD(struct environment_summary, tools, FIELD_LIST, .record = &tool_summary_type),
    FIELD(struct environment_summary, hosts, FIELD_STRINGS),
    FIELD(struct environment_summary, install_hosts, FIELD_STRINGS),
    FIELD(struct environment_summary, plan, FIELD_JSON),
    FIELD(struct environment_summary, detected_steps, FIELD_STRINGS),
    FIELD(struct environment_summary, sides, FIELD_JSON),
    FIELD(struct environment_summary, env, FIELD_STRINGS),
    FIELD(struct environment_summary, path, FIELD_STRINGS),
};
const struct record_type environment_summary_type =
    RECORD_TYPE(struct environment_summary, environment_fields);
