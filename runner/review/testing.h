/* The stage that runs the checks, and records which files they vouch for. */
#pragma once

#include "runner/review/state.h"

/* Adds a result to the report for each check, after an error too. */
MUST_CHECK int testing_run(struct review *review, struct error *err);
/* Records which files ought to be tested. It needs no VM, and holds even if no check runs. */
void testing_plan(struct review *review);
