/* Findings that earlier runs posted: where they stand now, and which new ones repeat them. */
#pragma once

#include "runner/review/state.h"

/* Fills `review->earlier` from the history, following each finding's code to this head. */
void earlier_load(struct review *review);
/* Replays their reproducers on this head: one that passes is fixed, and one that shows is open. */
MUST_CHECK int earlier_replay(struct review *review, struct error *err);
/* Moves `earlier` into `findings`, each in the place of the new finding that repeats it, if any. */
void earlier_join(struct finding_list *findings, struct finding_list *earlier);
