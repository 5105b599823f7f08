/* Runs a project's plan on its head alone: the steps, and then each check once. */
#pragma once

#include "runner/workbench/checks.h"

/* Nobody waits for a trial as for a review, so `budget.minutes` can only lengthen it. */
#define TRIAL_MINUTES 120

/* All zeros is one that has not run. */
struct plan_trial {
    struct step_failure failure;
    struct checks checks; /* only their `head` has run */
};

/* The project must have been started. What fails in the VM is no error, and is logged. */
MUST_CHECK int plan_trial_run(struct plan_trial *out, const struct project *project,
                              struct error *err);
/* Whether each step worked, and each check passed in a run that vouches. */
bool plan_trial_passed(const struct plan_trial *trial);
/* Adds the results to the report's `checks`, and a caveat for whatever did not pass. */
void plan_trial_report(struct report *report, const struct plan_trial *trial);
void plan_trial_free(struct plan_trial *trial);
#define cleanup_plan_trial CLEANUP(plan_trial_free)
