/* The check run on a pull request's head, which a branch rule can require.
 *
 * GitHub lets a required check pass if its newest run is `success`, `neutral` or `skipped`. So:
 * - A review that is not complete gets none of the three, even when a label or a pause skipped it.
 * - A finding that only the pull request's author dismissed still counts.
 * - A check run belongs to a commit, which can be the head of several pull requests. The name says
 *   which base it was compared with, so a small diff against another branch earns nothing here.
 * - It is created completed, so that a job that is killed leaves none in progress. */
#pragma once

#include "runner/github/pull.h"

/* Does nothing if the settings turn it off, or the token lacks `checks: write`. */
MUST_CHECK int check_run_post(struct pull *pull, const struct outcome *outcome, bool *was_created,
                              struct error *err);
