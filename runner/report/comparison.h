/* Derives a check's result from its runs. No I/O.
 *
 * Two questions are asked in turn. Does a test fail on the head that does not on the base
 * (comparison.c)? If not, has a test gone missing while it would fail (missing_tests.c)? Each
 * starts from the worse answer, and only a run that was made can improve it. So the caller
 * classifies what it has, and makes another run for as long as one could help. */
#pragma once

#include "runner/report/attempt.h"
#include "runner/report/check.h"
#include "runner/report/reruns.h"
#include "runner/report/test_edits.h"

/* How much of the base is put back over the head's code. */
enum old_version {
    OLD_TESTS, /* its test files */
    OLD_SUITE, /* and the files that choose which tests run, with the new test files removed */
    OLD_VERSION_COUNT,
};

/* All zeros is a check that has not run. */
struct check_runs {
    struct check_attempt head;
    struct check_attempt base;
    struct check_attempt head_again;
    struct check_attempt base_again;
    /* These run only some tests; see reruns.h. */
    struct rerun failed;          /* those that failed in `head` */
    struct check_attempt nearest; /* those nearest the change, on the head, before all others */
    struct rerun nearest_failed;  /* those that failed in `nearest` */
    int64_t usual_test_count;     /* on the default branch; 0 if that is not known */
    struct check_attempt old[OLD_VERSION_COUNT];
    struct strings edited_scripts;  /* see runner/workbench/check_scripts.h */
    struct strings dropped_targets; /* the same */
    bool is_analysis;               /* a linter or a type check, which has no tests to lose */
};

/* Fills all of a zeroed `out` but its name. `edits` may be NULL. */
void check_classify(struct check_result *out, const struct check_runs *runs,
                    const struct test_edits *edits);
/* Whether runs of only some tests have confirmed all that a `broken` result lists as broken. */
bool check_break_is_confirmed(const struct check_result *result, const struct check_runs *runs);
/* Whether running that version of the tests could change the result, or add to `tests.changed`. */
bool check_needs_old_run(const struct check_runs *runs, const struct test_edits *edits,
                         enum old_version version);
/* Whether each test that passes on the base is known by name to run on the head, under the same
 * scripts. The old tests can then only add to `tests.changed`, so the edited ones are enough. */
bool check_has_all_tests(const struct check_runs *runs, const struct test_edits *edits);
void check_runs_free(struct check_runs *runs);
