/* The result on a commit that a branch rule can require: a commit status, a check run, or both.
 *
 * The status is the one to rely on. A check run joins the commit's oldest check suite, and the rule
 * stops seeing it once the workflow has run again. Where a name has both, GitHub wants both to
 * pass, so each that the token allows is posted.
 *
 * A status passes if the newest is `success`; a check run also if it is `neutral` or `skipped`. So:
 * - A review that blocks gets none of these, even when a label or a pause skipped it.
 * - Both belong to a commit, which can be the head of several pull requests. The name says which
 *   base it was compared with, so a review against one branch cannot allow a merge into another.
 * - Neither is ever pending, so a job that is killed or run again leaves the last result in place.
 */
#pragma once

#include "runner/github/pull.h"

/* Does nothing if the settings turn it off, or the token has neither `statuses: write` nor
 * `checks: write`. */
MUST_CHECK int required_check_post(struct pull *pull, const struct outcome *outcome,
                                   bool *was_posted, struct error *err);

/* Apart from POSTED_NOTHING, these go from the worst to the best. */
enum posted_result { POSTED_NOTHING, POSTED_BLOCKING, POSTED_PASSING, POSTED_CLEAN };

/* What this account last posted on `commit` under this run's name: the worse of the status and the
 * check run. What others posted does not count. */
MUST_CHECK int required_check_read(struct pull *pull, const char *commit, enum posted_result *out,
                                   struct error *err);
