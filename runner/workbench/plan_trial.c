#include "runner/workbench/plan_trial.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

#define LOGGED_MAX (9 * KIB)

static bool is_good(const struct check_attempt *attempt)
{
    return attempt_passed(attempt) && !attempt_doubt(attempt);
}

/* A new clause about a check that is not good. */
static char *describe_failure(const struct planned_check *check)
{
    const struct check_attempt *attempt = &check->runs.head;
    cleanup_free char *name = check_name(check->setting);
    return xasprintf(
        "%.100s %s: %s", name, attempt_passed(attempt) ? "shows nothing" : "fails",
        text_or(attempt->obstacle, text_or(attempt_doubt(attempt),
                                           "reviews will report only what a change makes worse")));
}

static void log_result(const struct planned_check *check)
{
    const struct check_attempt *attempt = &check->runs.head;
    size_t count = (size_t)attempt_test_count(attempt);
    if (is_good(attempt)) {
        log_info("%s passes", text_or(check->setting->name, "the check"));
        if (count)
            log_info("it ran %zu test%s", count, text_plural(count));
        return;
    }
    cleanup_free char *failure = describe_failure(check);
    log_output(text_or(attempt->output, ""));
    log_warning("%s", failure);
}

int plan_trial_run(struct plan_trial *out, const struct project *project, struct error *err)
{
    struct sides *sides = project->sides;
    const struct step_failure *failure;
    list_each (setting, &project->plan.checks) {
        struct planned_check *check = list_add(&out->checks);
        check->setting = setting;
        if (check_attempt_run(&check->runs.head, sides, setting, SIDE_HEAD, err) < 0)
            return -1;
        log_result(check);
    }
    /* A stored result shows that the steps work. */
    if (!out->checks.count && sides_prepare(sides, SIDE_HEAD, &failure, err) < 0)
        return -1;
    failure = sides_failure(sides, SIDE_HEAD);
    if (failure && failure->step) {
        step_failure_keep(&out->failure, failure);
        cleanup_free char *output =
            text_excerpt(failure->output, strlen(failure->output), LOGGED_MAX);
        log_output(output);
        log_warning("%s failed: %s", failure->step, failure->remedy);
    }
    return 0;
}

bool plan_trial_passed(const struct plan_trial *trial)
{
    list_each (check, &trial->checks)
        if (!is_good(&check->runs.head))
            return false;
    return !trial->failure.step;
}

void plan_trial_report(struct report *report, const struct plan_trial *trial)
{
    if (trial->failure.step)
        report_caveat(report, "The step `%s` failed: %s.", trial->failure.step,
                      trial->failure.remedy);
    list_each (check, &trial->checks) {
        const struct check_attempt *run = &check->runs.head;
        struct check_result *result = list_add(&report->checks);
        result->name = check_name(check->setting);
        /* The tree is its own base, so what fails is `already_broken`. */
        check_classify(result, &(struct check_runs){.head = *run, .base = *run, .base_again = *run},
                       NULL);
        cleanup_free char *failure = is_good(run) ? NULL : describe_failure(check);
        if (failure)
            report_caveat(report, "The check %s.", failure);
    }
}

void plan_trial_free(struct plan_trial *trial)
{
    step_failure_free(&trial->failure);
    checks_free(&trial->checks);
}
