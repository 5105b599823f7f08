/* Takes a report to the pull request: reconciles it with the comments, has them written, and
 * records in the report where each finding went. */
#pragma once

#include "runner/github/pull.h"

/* Claims the summary for this run and shows that it has begun. As the first write it also tests the
 * token: ERROR_FORBIDDEN means that it may only read. */
MUST_CHECK int posting_start(struct pull *pull, struct error *err);
/* Each loads the comments again and changes only the summary's status, unless another run has
 * claimed it since. `posting_end` is for a run that has nothing to publish. */
MUST_CHECK int posting_show_progress(struct pull *pull, const char *progress, struct error *err);
MUST_CHECK int posting_end(struct pull *pull, const struct report *report, struct error *err);
/* Posts the new findings as one review, marks earlier ones, and edits the summary. If the head or
 * the base branch has changed meanwhile, the report says so and is not posted. */
MUST_CHECK int posting_publish(struct pull *pull, struct report *report, struct error *err);
