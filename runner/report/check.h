/* The result of one of the project's checks, as the report has it. comparison.h derives it. */
#pragma once

#include "base/record.h"

/* From the worst to the best. */
enum check_status {
    CHECK_BROKEN,       /* by this change */
    CHECK_NOT_RUN,      /* it could not run, so the review is partial */
    CHECK_INCONCLUSIVE, /* it ran, but is no evidence: a caveat */
    CHECK_ALREADY_BROKEN,
    CHECK_PASSED,
};
extern const char *const check_status_names[];

struct test_names {
    struct strings broken;
    struct strings fixed;
    struct strings already_failing;
    struct strings flaky;   /* they failed on the head, and then passed there */
    struct strings missing; /* they pass on the base, and are absent or skipped on the head */
    struct strings changed; /* their old version fails on the new code */
    struct strings new;     /* they run on the head, and the base has them under no name */
    struct strings new_passing_on_base;
    int64_t total; /* how many tests ran on the head */
};

struct broken_test {
    char *name;
    char *output; /* may be NULL */
};

struct check_result {
    char *name;
    enum check_status result;
    char *reason;      /* a clause that explains the result, or NULL */
    bool flaky;        /* it failed on the head, and not in the same way when run again */
    int64_t head_exit; /* NO_VALUE if it could not run; 124 after a time-out */
    int64_t base_exit; /* NO_VALUE if it did not run there */
    char *output;      /* on the head */
    char *base_output;
    struct test_names tests; /* null in the JSON unless the check gave results test by test */
    LIST_OF(struct broken_test) failures; /* the first of `tests.broken`, with their output */
    struct strings edited_scripts; /* files that define the check, and that the change edits */
    bool edits_verified; /* their old version ran on the new code, and they hide no failure */
};

extern const struct record_type check_type;

PRINTF_LIKE(3, 4)
void check_set_result(struct check_result *check, enum check_status result, const char *format,
                      ...);
/* Removes from the reason the advice on how to install something that was not found. */
void check_drop_advice(struct check_result *check);
/* Adds a name to one of the lists in `tests`, up to a limit. */
void check_add_name(struct strings *names, const char *name);
/* Whether tests passed on the head, in a run that is evidence for the code that they cover. */
bool check_vouches(const struct check_result *check);
void check_result_free(struct check_result *check);
