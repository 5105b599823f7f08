/* The summary's text, answers and reactions. The pull request's comments must have been loaded. */
#pragma once

#include "runner/github/pull.h"

/* Each gives a new summary for summary_write to post. This one records the outcome of a reconciled
 * report in the state, for the next run. */
NEVER_NULL char *summary_of_result(struct pull *pull, const struct outcome *outcome);
/* The same for a run that has no result, or none yet. It shows `progress` unless that is NULL. */
NEVER_NULL char *summary_of_notice(struct pull *pull, const struct outcome *outcome,
                                   const char *progress);
/* The summary rendered again from the state, or NULL if there is none. Its marker keeps the id of
 * the run that wrote it. */
char *summary_refreshed(struct pull *pull);

/* Answers the target's command in its thread. Called again, it edits the answer. */
MUST_CHECK int post_answer(struct pull *pull, const char *markdown, struct error *err);
/* Reacts to the command's comment. A failure is only logged. */
void post_reaction(struct pull *pull, const char *reaction);
