/* Everything that we write to a pull request. The board must have been loaded. */
#pragma once

#include "runner/github/pull_comments.h"

/* Claims the summary for this run and shows that it has begun. As the first write it also tests the
 * token: ERROR_FORBIDDEN means that it may only read. */
MUST_CHECK int post_start(struct board *board, struct error *err);
/* Each loads the board again and changes only the summary's status, unless another run has claimed
 * it since. `post_ending` is for a run that has nothing to publish. */
MUST_CHECK int post_progress(struct board *board, const char *progress, struct error *err);
MUST_CHECK int post_ending(struct board *board, const struct report *report, struct error *err);

/* Posts the new findings as one review, marks earlier ones, and edits the summary. The report then
 * says where each finding went. If the head has moved, it becomes `skipped` and is not posted. */
MUST_CHECK int post_report(struct board *board, struct report *report, struct error *err);
/* Shows the board's dismissals in the inline comments and the summary. */
MUST_CHECK int post_dismissals(struct board *board, struct error *err);

/* Answers the target's order in its thread. Called again, it edits the answer. */
MUST_CHECK int post_answer(struct board *board, const char *markdown, struct error *err);
/* Reacts to the order's comment. A failure is only logged. */
void post_reaction(struct board *board, const char *reaction);
