/* What a check says of each test, read from its output or from its JUnit files.
 *
 * The two sides of a change are compared by these names, and "the same tests fail on both" counts
 * as no fault of the change. So the readers fail closed: unless a tool reached its end and its own
 * count of failures equals the number that were named, the results are `incomplete`. */
#pragma once

#include "base/deadline.h"

#define RESULTS_INPUT_MAX (8 * MIB) /* of a check's output, or of all its JUnit files */
#define TEST_NAME_MAX 512
#define TEST_OUTPUT_MAX (4 * KIB)

enum { RESULTS_LINES_MAX = 300000, RESULTS_TESTS_MAX = 100000, JUNIT_DOCUMENTS_MAX = 2000 };

enum test_status { TEST_PASSED, TEST_FAILED, TEST_SKIPPED };

struct test_result {
    /* UTF-8 on one line, and unique: the second test of a name is "NAME (2)". */
    char *name;
    enum test_status status;
    /* The entry is not one test but a file, package or program whose tests are unknown. If it
     * failed, it did not load, compile or finish. */
    bool stands_for_others;
    bool was_retried; /* it failed, and passed when the tool tried it again */
    char *output;     /* of a failed test, where the tool gives it; else NULL */
};

struct test_totals {
    int64_t passed;
    int64_t failed;
    int64_t skipped;
};

/* All zeros is no results. */
struct test_results {
    LIST_OF(struct test_result) tests; /* sorted by name */
    struct strings formats;            /* such as "pytest"; empty if none was recognised */
    /* Every test that passed is in `tests`. Otherwise one that is absent passed or did not run. */
    bool names_passes;
    bool has_totals;
    struct test_totals totals; /* the tools' own, added up */
    /* Why failures may be missing from `tests`, as a clause such as "pytest stopped early". NULL
     * if nothing says so. */
    char *incomplete;
    /* The results are incomplete because the run skipped tests, not because we could not parse
     * them. */
    bool cut_short;
    /* Why the results say nothing even of a run that exits with 0: a tool did not reach its end, or
     * not all of the output was read. If it is set, so is `incomplete`. */
    char *unfinished;
    bool suggests_tests; /* the command names a tool, or the output shows that a suite died at its
                            start */
    int64_t failed_commands; /* as make and npm report them */
    struct strings labels;   /* of the tasks, if those are part of the names */
    bool may_hide_subtests;  /* a Go test may have stopped in silence when a subtest failed */
    bool found_none;         /* a tool said that it has no test to run */
};

/* Reads merged stdout and stderr, in any bytes. */
void results_from_output(struct test_results *out, const char *bytes, size_t length);

struct junit_document {
    const char *bytes;
    size_t length;
};

/* Has a jailed program parse the documents. One that is not JUnit XML makes the results
 * incomplete; an error means that the program could not run or did not answer in time. */
MUST_CHECK int results_from_junit(struct test_results *out, const struct junit_document *documents,
                                  size_t count, struct deadline deadline, struct error *err);

/* Replaces what was read from a check's output with what its JUnit files say, if they name a test,
 * and frees `junit`. The files often show no sign of a crash, of an early stop or of a test file
 * that did not load, so what the output said of those is kept. */
void results_prefer_junit(struct test_results *results, struct test_results *junit);
/* For a run that exited with 0: a test that JUnit files list as failed, and then again as passed,
 * becomes one that passed and `was_retried`. */
void results_join_retries(struct test_results *results);
/* Adds what the check's command implies. A flag such as --bail makes the results
 * incomplete, as several tools do not say that they stopped at the first failure. The name of a
 * test tool sets `suggests_tests`, as one that dies early prints nothing that we would recognise.
 */
void results_note_script(struct test_results *results, const char *script);
/* Sets `unfinished`, unless it has a reason already. */
PRINTF_LIKE(2, 3)
void results_mark_unfinished(struct test_results *results, const char *format, ...);
/* How many are named. */
size_t results_count(const struct test_results *results, enum test_status status);
/* By the tools' totals, or by the names if those are more. */
int64_t results_total(const struct test_results *results, enum test_status status);

/* Whether a check's failure is explained: a test failed, and no failure can be missing. */
bool results_account_for_failure(const struct test_results *results);
/* NULL if no test has this name. */
const struct test_result *results_find(const struct test_results *results, const char *name);
void results_free(struct test_results *results);
#define cleanup_results CLEANUP(results_free)
