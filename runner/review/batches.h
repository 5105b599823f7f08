/* The stage that divides the files among conversations. */
#pragma once

#include "runner/review/state.h"

/* Plans this shard's batches from the files that selection_make left to be reviewed, and gives
 * each of the other files its reason. The models must be open. */
void batches_make(struct batch_plan *out, struct report *report, const struct review *review);
