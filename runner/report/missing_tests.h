/* The second half of a comparison: accounts for each test that passes on the base and does not run
 * on the head. No I/O. */
#pragma once

#include "runner/report/comparison.h"

/* The runs to compare, after any flaky one has been set aside. */
struct compared {
    const struct check_attempt *head;
    const struct check_attempt *base;
    const struct check_runs *runs;
    const struct test_edits *edits;
};

/* The head's result for a test of the base, which follows a renamed file. NULL if it has none. */
const struct test_result *compared_counterpart(const struct compared *compared, const char *name);
/* Fills `tests.missing`, `tests.changed`, `tests.new` and `edits_verified`. Returns a new clause
 * that names the tests that have gone and are not known to be harmless, or NULL if there is none.
 */
char *missing_tests_account(struct check_result *out, const struct compared *compared);
/* Whether a tool that only counts its tests ran fewer than the base and the patch lead one to
 * expect. */
bool compared_lacks_tests(const struct compared *compared);
/* Whether the counts show that `run` left out tests that `base` ran. */
bool attempt_falls_short(const struct check_attempt *run, const struct check_attempt *base);
