/* What GitHub knows that bears on a review, beyond the pull request: the issues that it links to,
 * and the comments of ours that maintainers have lately dismissed. */
#pragma once

#include "runner/github/pull.h"
#include "runner/review/review.h"

enum { REFERENCE_REQUESTS_MAX = 3 };

/* A review can do without these, so a failure is only logged. */
void references_load(struct review_references *out, struct pull *pull);
void references_free(struct review_references *references);
