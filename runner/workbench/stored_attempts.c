#include "runner/workbench/stored_attempts.h"

static const char *const status_names[] = {"passed", "failed", "skipped", NULL};

static const struct field test_fields[] = {
    FIELD(struct test_result, name, FIELD_TEXT, .required = true),
    FIELD(struct test_result, status, FIELD_ENUM, .names = status_names),
    FIELD(struct test_result, stands_for_others, FIELD_BOOL),
    FIELD(struct test_result, was_retried, FIELD_BOOL),
};
static const struct record_type test_type = RECORD_TYPE(struct test_result, test_fields);

static const struct field totals_fields[] = {
    FIELD(struct test_totals, passed, FIELD_INTEGER),
    FIELD(struct test_totals, failed, FIELD_INTEGER),
    FIELD(struct test_totals, skipped, FIELD_INTEGER),
};
static const struct record_type totals_type = RECORD_TYPE(struct test_totals, totals_fields);

static const struct field results_fields[] = {
    FIELD(struct test_results, tests, FIELD_LIST, .record = &test_type),
    FIELD(struct test_results, formats, FIELD_STRINGS),
    FIELD(struct test_results, names_passes, FIELD_BOOL),
    FIELD(struct test_results, has_totals, FIELD_BOOL),
    FIELD(struct test_results, totals, FIELD_RECORD, .record = &totals_type),
    FIELD(struct test_results, incomplete, FIELD_TEXT),
    FIELD(struct test_results, cut_short, FIELD_BOOL),
    FIELD(struct test_results, unfinished, FIELD_TEXT),
    FIELD(struct test_results, suggests_tests, FIELD_BOOL),
    FIELD(struct test_results, failed_commands, FIELD_INTEGER),
    FIELD(struct test_results, labels, FIELD_STRINGS),
    FIELD(struct test_results, may_hide_subtests, FIELD_BOOL),
    FIELD(struct test_results, found_none, FIELD_BOOL),
};
static const struct record_type results_type = RECORD_TYPE(struct test_results, results_fields);

static const struct field attempt_fields[] = {
    FIELD(struct check_attempt, exit, FIELD_INTEGER, .required = true),
    FIELD(struct check_attempt, output, FIELD_TEXT, .required = true),
    FIELD(struct check_attempt, obstacle, FIELD_TEXT),
    FIELD(struct check_attempt, seconds, FIELD_REAL, .required = true),
    FIELD(struct check_attempt, tests, FIELD_RECORD, .record = &results_type, .required = true),
};
static const struct record_type attempt_type = RECORD_TYPE(struct check_attempt, attempt_fields);

json_t *attempt_to_json(const struct check_attempt *attempt)
{
    return record_to_json(&attempt_type, attempt);
}

bool attempt_from_json(struct check_attempt *out, const json_t *json)
{
    struct error ignored;
    if (!json || record_from_json(&attempt_type, out, json, &ignored) < 0)
        return false;
    out->ending = ATTEMPT_EXITED;
    out->was_stored = true;
    if (attempt_passed(out) && !attempt_doubt(out))
        return true;
    attempt_free(out);
    return false;
}

/* An extra is stored as the run of a check whose command starts with `more`. It is looked up only
 * once the run itself has been found, which settles whether a change to prose matters. */
static json_t *find_or_add(const struct run_inputs *inputs, struct digest more, json_t *extra)
{
    cleanup_free char *command = xasprintf("%s\n%s", more.hex, inputs->check->run);
    struct check_setting check = *inputs->check;
    struct run_inputs own = {inputs->project, inputs->side, inputs->tree, &check};
    check.run = command;
    if (!extra)
        return stored_run_find(&own);
    stored_run_add(&own, extra, false);
    return NULL;
}

json_t *stored_extra_find(const struct run_inputs *inputs, struct digest more)
{
    return find_or_add(inputs, more, NULL);
}

void stored_extra_add(const struct run_inputs *inputs, struct digest more, json_t *extra)
{
    find_or_add(inputs, more, extra);
}
