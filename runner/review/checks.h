/* The project's own checks: on the head, and on the base when they fail. */
#pragma once

#include "runner/git/change.h"
#include "runner/workbench/workbench.h"

/* Adds a result to the report for each check that concerns the change. */
MUST_CHECK int checks_run(struct workbench *workbench, const struct change *change,
                          struct report *report, struct error *err);
/* Enters a failed `setup` or `build` in the report, after waiting for the head's. */
MUST_CHECK int checks_report_preparation(struct workbench *workbench, struct report *report,
                                         struct error *err);
