#include "runner/report/reruns.h"

#include "runner/results/names.h"

static bool has_status(const struct check_attempt *run, const char *name, enum test_status status)
{
    const struct test_result *test = results_find(&run->tests, name);
    return test && test->status == status && !test->stands_for_others;
}

/* A tool that was cut off has not printed its failures' messages yet. */
static bool recurs(const struct check_attempt *first, const struct check_attempt *again,
                   const char *name)
{
    if (!has_status(first, name, TEST_FAILED) || !has_status(again, name, TEST_FAILED))
        return false;
    const struct test_result *test = results_find(&first->tests, name);
    return (first->ending != ATTEMPT_EXITED && !test->output) ||
           failures_alike(test, results_find(&again->tests, name), true);
}

bool rerun_confirms(const struct check_attempt *first, const struct check_attempt *again,
                    const struct strings *names)
{
    list_each (name, names)
        if (!recurs(first, again, *name))
            return false;
    return names->count > 0;
}

bool rerun_confirms_on_head(const struct check_attempt *first, const struct rerun *rerun,
                            const char *name)
{
    return recurs(first, &rerun->head, name) && !attempt_fails(&rerun->base, name);
}

bool rerun_passes(const struct check_attempt *run, const struct strings *names)
{
    list_each (name, names)
        if (!has_status(run, *name, TEST_PASSED))
            return false;
    return true;
}

bool rerun_covers(const struct check_attempt *run, const struct strings *names)
{
    list_each (name, names)
        if (!has_status(run, *name, TEST_PASSED) && !has_status(run, *name, TEST_FAILED))
            return false;
    return attempt_is_fully_known(run);
}

bool rerun_shows_break(const struct check_attempt *first, const struct rerun *rerun,
                       const char *name)
{
    return has_status(&rerun->base, name, TEST_PASSED) && recurs(first, &rerun->head, name);
}

bool rerun_upholds(const struct check_attempt *stored, const struct check_attempt *again,
                   const struct strings *names)
{
    list_each (name, names) {
        bool is_new = stored->tests.names_passes && !has_status(stored, *name, TEST_PASSED);
        if (is_new ? attempt_fails(again, *name) : !has_status(again, *name, TEST_PASSED))
            return false;
    }
    return true;
}

void rerun_free(struct rerun *rerun)
{
    attempt_free(&rerun->head);
    attempt_free(&rerun->base);
}
