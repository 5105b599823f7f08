/* The stage that runs the checks in the background, and records which files they vouch for. */
#pragma once

#include "runner/review/news.h"
#include "runner/workbench/checks.h"

#include <stdatomic.h>

struct testing;

/* Records which files ought to be tested. It needs no VM, and holds even if no check runs. */
void testing_plan(struct report *report, const struct project *project);
/* Starts the checks and then the old and the new tests, and adds their results to `news`. Until
 * `*are_running` is false again, only their settings may be read from `checks`. */
NEVER_NULL struct testing *testing_start(struct checks *checks, atomic_bool *are_running,
                                         const struct project *project, struct news *news);
void testing_cancel(struct testing *testing);
/* Waits for the end, and frees `testing`. It adds a result to the report for each check, after an
 * error too. `intent` is the author's title and description. */
MUST_CHECK int testing_finish(struct report *report, struct testing *testing, const char *intent,
                              struct error *err);
