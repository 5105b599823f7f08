/* Takes a report to the pull request: reconciles it with the comments, has them written, and
 * records in the report where each finding went.
 *
 * Several runs may work on one pull request at once, and this decides what each may write:
 * - The summary's marker names the run that wrote it last. A run shows progress or a failure there
 *   only while that is its own id.
 * - A run replaces a summary about another head or base only if its own are the pull request's.
 * - Each attempt to write an inline comment is made only while they are.
 * - A run that was overtaken takes back what it did to the inline comments, and adds only its cost.
 *
 * summary_comment.h makes each of these decisions again when another run wrote in between. */
#pragma once

#include "runner/github/pull.h"

/* How many REST requests an ordinary review may use. A repository has 1,000 an hour. */
enum { REVIEW_REQUESTS_MAX = 21 };

/* Claims the summary for this run and shows that it has begun. Call summary_catch_up just before.
 * As the first write it also tests the token: ERROR_FORBIDDEN means that it may only read. It also
 * fails if the rate limit would not let the result be posted, and with ESTALE if the run has been
 * overtaken. */
MUST_CHECK int posting_start(struct pull *pull, struct error *err);
/* Shows progress in the summary, unless another run has claimed it since. It also does nothing if
 * publishing needs all the requests that REVIEW_REQUESTS_MAX or the rate limit still allows. */
MUST_CHECK int posting_show_progress(struct pull *pull, const char *progress, struct error *err);
/* For a run that has nothing to publish. It loads the comments again and adds the run's cost. It
 * changes the status too, unless another run has claimed the summary. */
MUST_CHECK int posting_end(struct pull *pull, struct report *report, struct error *err);
/* Whether the summary holds a complete review of the current head against the current base
 * branch. */
bool posting_has_review_of_head(const struct pull *pull);
/* Says in an existing summary that the head was not reviewed, unless it was. */
MUST_CHECK int posting_show_skipped(struct pull *pull, const char *reason, struct error *err);
MUST_CHECK int posting_show_pause(struct pull *pull, struct error *err);
/* Shows the dismissals in the inline comments, the summary and the required check. */
MUST_CHECK int posting_show_dismissals(struct pull *pull, struct error *err);
/* Posts the findings of a review whose checks still run, and shows `progress`. posting_publish
 * later edits or deletes those comments, if their findings have changed. ESTALE if it was
 * overtaken. */
MUST_CHECK int posting_show_findings(struct pull *pull, struct report *so_far, const char *progress,
                                     struct error *err);
/* Posts the new findings as one review, marks earlier ones, and edits the summary. If the head or
 * the base branch has changed meanwhile, the report says so and is not posted. */
MUST_CHECK int posting_publish(struct pull *pull, struct report *report, struct error *err);
/* For a run that has just posted the required check. Only the newest result counts, so if another
 * run has meanwhile put one for the same head in the summary, this posts that. */
MUST_CHECK int posting_follow_summary(struct pull *pull, struct error *err);
