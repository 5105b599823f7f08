/* The stage that runs the checks, and records which files they vouch for. */
#pragma once

#include "runner/workbench/checks.h"

/* Adds a result to the report for each check, after an error too. `*old_tests` becomes a new
 * string for the briefings, on what the base's tests do on the head. */
MUST_CHECK int testing_run(struct report *report, struct checks *checks, char **old_tests,
                           const struct project *project, struct error *err);
/* Records which files ought to be tested. It needs no VM, and holds even if no check runs. */
void testing_plan(struct report *report, const struct project *project);
