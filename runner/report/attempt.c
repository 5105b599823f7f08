#include "runner/report/attempt.h"

#include "base/text.h"

#include <stdlib.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

static const struct field measure_fields[] = {
    FIELD(struct measure, files, FIELD_JSON),
    FIELD(struct measure, failure, FIELD_TEXT),
    FIELD(struct measure, needs_separate_run, FIELD_BOOL),
};
const struct record_type measure_type = RECORD_TYPE(struct measure, measure_fields);

bool attempt_failed(const struct check_attempt *attempt)
{
    return attempt->ending == ATTEMPT_TIMED_OUT ||
           (attempt->ending == ATTEMPT_EXITED &&
            (attempt->exit != 0 || results_total(&attempt->tests, TEST_FAILED) > 0));
}

bool attempt_passed(const struct check_attempt *attempt)
{
    return attempt->ending == ATTEMPT_EXITED && !attempt_failed(attempt);
}

const char *attempt_doubt(const struct check_attempt *attempt)
{
    const struct test_results *tests = &attempt->tests;
    if (attempt->ending != ATTEMPT_EXITED)
        return text_or(attempt->obstacle, "it did not reach its end");
    if (tests->unfinished)
        return tests->unfinished;
    if (results_total(tests, TEST_PASSED) > 0)
        return NULL;
    /* A tool whose output is discarded passes in silence, but it does not fail so. */
    if (tests->formats.count || tests->found_none || (tests->suggests_tests && attempt->exit != 0))
        return text_or(attempt->obstacle, "no test passed");
    return attempt->exit == 0 ? attempt->obstacle : NULL;
}

bool attempt_is_fully_known(const struct check_attempt *attempt)
{
    return attempt_passed(attempt)
               ? !attempt->tests.unfinished
               : attempt->ending == ATTEMPT_EXITED && results_account_for_failure(&attempt->tests);
}

bool attempt_fails(const struct check_attempt *attempt, const char *test)
{
    const struct test_result *result = results_find(&attempt->tests, test);
    return result && result->status == TEST_FAILED;
}

bool attempt_clears(const struct check_attempt *attempt, const char *test)
{
    const struct test_result *result = results_find(&attempt->tests, test);
    return result ? result->status != TEST_FAILED : attempt_is_fully_known(attempt);
}

int64_t attempt_test_count(const struct check_attempt *attempt)
{
    return results_total(&attempt->tests, TEST_PASSED) +
           results_total(&attempt->tests, TEST_FAILED);
}

int64_t attempt_exit(const struct check_attempt *attempt)
{
    return attempt->ending == ATTEMPT_EXITED      ? attempt->exit
           : attempt->ending == ATTEMPT_TIMED_OUT ? ATTEMPT_TIMED_OUT_EXIT
                                                  : NO_VALUE;
}

bool exit_is_failed_start(int64_t exit)
{
    return exit == EXIT_NOT_EXECUTABLE || exit == EXIT_NOT_FOUND;
}

void attempt_free(struct check_attempt *attempt)
{
    free(attempt->output);
    free(attempt->obstacle);
    free(attempt->whole_output);
    record_free(&measure_type, &attempt->measure);
    results_free(&attempt->tests);
    network_log_free(&attempt->network);
    *attempt = (struct check_attempt){0};
}
