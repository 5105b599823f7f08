/* Finds out what became of the findings that earlier runs posted. runner/finding/reconcile.h has
 * the rules. The three steps go in this order, and the second may be left out. */
#pragma once

#include "runner/review/state.h"

/* Fills `review->earlier` from the history, following each finding's lines to the current
 * commits. */
void earlier_load(struct review *review);
/* Whether any earlier finding has a reproducer to replay, which needs a VM. */
bool earlier_has_replays(const struct review *review);
MUST_CHECK int earlier_replay(struct review *review, struct error *err);
/* Sets their standings from what is known. Further calls do nothing. */
void earlier_judge(struct review *review);

/* Names the commits that this file will compare with. `source` borrows from `history`. */
void earlier_list_commits(struct git_source *source, const struct review_history *history);
/* Has files that an earlier run reviewed read again, where what happened since calls for that. Call
 * it after selection_make, and before the plan is made. */
void earlier_reopen_files(struct review *review);
