/* A maintainer may dismiss a finding on their own pull request, but that alone earns no green tick.
 * No I/O. */
#pragma once

#include "runner/github/pull.h"

/* Whether it would be open, had the pull request's author not dismissed it. */
bool dismissal_is_authors(const struct pull *pull, const struct finding *finding);
/* Gives the report a caveat while such a finding is high or critical, or would fail the review by
 * `review.fail_on`, and takes that caveat away once none is. */
void dismissal_update_caveat(struct report *report, const struct pull *pull);
