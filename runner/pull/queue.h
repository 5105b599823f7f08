/* A run on a merge queue's commit. No model reads it: each pull request in it must have passed its
 * own review, and then the checks run on the whole.
 *
 * Those reviews' results are read from the pull requests' commits. Unlike a comment, a status
 * cannot be edited, and names who posted it. */
#pragma once

#include "runner/pull/pull_run.h"

/* Fills the run's report, which pull_run_finish then posts on the commit. */
MUST_CHECK int queue_run(struct pull_run *run, const struct pull_review_request *request,
                         struct error *err);
