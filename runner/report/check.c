#include "runner/report/check.h"

#include "runner/report/attempt.h"

#include <string.h>

enum { NAMES_KEPT_MAX = 1000 };

const char *const check_status_names[] = {"broken",         "not_run", "inconclusive",
                                          "already_broken", "passed",  NULL};

static const struct field names_fields[] = {
    FIELD(struct test_names, broken, FIELD_STRINGS),
    FIELD(struct test_names, fixed, FIELD_STRINGS),
    FIELD(struct test_names, already_failing, FIELD_STRINGS),
    FIELD(struct test_names, flaky, FIELD_STRINGS),
    FIELD(struct test_names, missing, FIELD_STRINGS),
    FIELD(struct test_names, changed, FIELD_STRINGS),
    FIELD(struct test_names, new, FIELD_STRINGS),
    FIELD(struct test_names, new_passing_on_base, FIELD_STRINGS),
    FIELD(struct test_names, total, FIELD_INTEGER),
};
static const struct record_type names_type = RECORD_TYPE(struct test_names, names_fields);

static const struct field failure_fields[] = {
    FIELD(struct broken_test, name, FIELD_TEXT, .required = true),
    FIELD(struct broken_test, output, FIELD_TEXT),
};
static const struct record_type failure_type = RECORD_TYPE(struct broken_test, failure_fields);

static const struct field check_fields[] = {
    FIELD(struct check_result, name, FIELD_TEXT, .required = true),
    FIELD(struct check_result, result, FIELD_ENUM, .names = check_status_names),
    FIELD(struct check_result, reason, FIELD_TEXT),
    FIELD(struct check_result, flaky, FIELD_BOOL),
    FIELD(struct check_result, head_exit, FIELD_OPTIONAL),
    FIELD(struct check_result, base_exit, FIELD_OPTIONAL),
    FIELD(struct check_result, output, FIELD_TEXT),
    FIELD(struct check_result, base_output, FIELD_TEXT),
    FIELD(struct check_result, tests, FIELD_RECORD, .record = &names_type),
    FIELD(struct check_result, failures, FIELD_LIST, .record = &failure_type),
    FIELD(struct check_result, edited_scripts, FIELD_STRINGS),
    FIELD(struct check_result, edits_verified, FIELD_BOOL),
};

static enum check_status status_from_exits(int64_t head, int64_t base)
{
    if (head == 0)
        return CHECK_PASSED;
    if (head == NO_VALUE)
        return CHECK_NOT_RUN;
    if (base <= 0)
        return CHECK_BROKEN;
    return exit_is_failed_start(head) || head == ATTEMPT_TIMED_OUT_EXIT ? CHECK_NOT_RUN
                                                                        : CHECK_ALREADY_BROKEN;
}

static void omit_empty_tests(json_t *object, const void *record)
{
    const struct check_result *check = record;
    if (!check->tests.total && !check->tests.broken.count && !check->tests.missing.count &&
        !check->tests.changed.count)
        json_object_set_new(object, "tests", json_null());
}

/* Older reports have only the exit codes, and no report may call a failure a pass. */
static int derive_result(void *record, const json_t *object, struct error *err)
{
    (void)err;
    struct check_result *check = record;
    bool is_impossible = check->result == CHECK_PASSED
                             ? check->head_exit != 0
                             : check->result == CHECK_ALREADY_BROKEN && check->head_exit != 0 &&
                                   (check->head_exit == NO_VALUE || check->base_exit == NO_VALUE);
    if (!json_text_at(object, "result") || is_impossible)
        check->result = status_from_exits(check->head_exit, check->base_exit);
    if (check->tests.broken.count)
        check->result = CHECK_BROKEN;
    return 0;
}

const struct record_type check_type =
    RECORD_TYPE(struct check_result, check_fields, .finish_writing = omit_empty_tests,
                .finish_reading = derive_result);

void check_set_result(struct check_result *check, enum check_status result, const char *format, ...)
{
    replace_text(&check->reason, FORMAT_ARGUMENTS(format));
    check->result = result;
}

void check_drop_advice(struct check_result *check)
{
    char *advice = check->reason ? strstr(check->reason, " was not found; ") : NULL;
    if (advice)
        *strchr(advice, ';') = '\0';
}

void check_add_name(struct strings *names, const char *name)
{
    if (names->count < NAMES_KEPT_MAX)
        strings_add(names, name);
}

bool check_vouches(const struct check_result *check)
{
    if (check->edited_scripts.count && !check->edits_verified)
        return false;
    return check->result == CHECK_PASSED ||
           (check->result == CHECK_ALREADY_BROKEN && check->tests.total > 0);
}

void check_result_free(struct check_result *check)
{
    record_free(&check_type, check);
}
