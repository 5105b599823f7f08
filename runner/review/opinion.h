/* Has a fresh conversation try to refute each finding before it is posted. */
#pragma once

#include "runner/review/state.h"

struct opinions;

/* Borrows the review. */
NEVER_NULL struct opinions *opinions_new(const struct review *review);
/* Drops the findings that are refuted, and closes the earlier ones whose fix is confirmed. If it is
 * called again, no model is asked about the same claim twice. */
MUST_CHECK int opinions_gather(struct opinions *opinions, struct finding_list *findings,
                               struct error *err);
/* Notes in the report which findings got no verdict, and frees the opinions. */
void opinions_close(struct opinions *opinions, struct report *report);
