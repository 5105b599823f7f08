/* Has a fresh conversation judge a review's findings before they are posted. One conversation takes
 * them all, unless they are too many or a jury's models must judge each other's.
 * runner/finding/judgement.h says what its verdicts can do. */
#pragma once

#include "runner/review/state.h"

struct opinions;

/* Borrows the review. */
NEVER_NULL struct opinions *opinions_new(const struct review *review);
/* Applies the verdicts to the findings, and closes the earlier ones whose fix is confirmed. If it
 * is called again, with the findings as the reviewers now have them, no model is asked about the
 * same claim twice. */
MUST_CHECK int opinions_gather(struct opinions *opinions, struct finding_list *findings,
                               struct error *err);
/* Notes in the report which findings got no verdict and which grave, proved ones were dropped, and
 * frees the opinions. */
void opinions_close(struct opinions *opinions, struct report *report);
