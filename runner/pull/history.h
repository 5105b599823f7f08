/* What the comments on a pull request mean for the next review, and for its report. */
#pragma once

#include "runner/github/pull.h"
#include "runner/review/review.h"

/* Fills a zeroed history. `*replies_through` becomes the id of its newest reply, or 0. */
MUST_CHECK int history_load(struct review_history *out, int64_t *replies_through, struct pull *pull,
                            struct error *err);
void history_free(struct review_history *history);
/* Makes a report agree with the comments: a finding that is already posted is not posted again,
 * dismissals apply, and earlier findings that the report lacks are added. */
void history_reconcile(struct report *report, const struct pull *pull);
/* The same after this run has posted, when its own findings must not be taken for earlier ones. */
void history_reconcile_again(struct report *report, const struct pull *pull);
/* The part of it that says who dismissed each finding, and what follows from that. */
void history_note_dismissals(struct report *report, const struct pull *pull);
