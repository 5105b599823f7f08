/* What a failed step of the plan means for the review. */
#pragma once

#include "runner/project/sides.h"

/* Waits for the head's steps, and enters any failure in the report. */
MUST_CHECK int step_failures_report(struct report *report, const struct project *project,
                                    struct error *err);
