/* Opens a review's models, and sets the limits that follow from them. */
#pragma once

#include "runner/review/state.h"

/* Sets `model_names`, from the options and the keys that are there. */
MUST_CHECK int models_choose(struct review *review, struct error *err);
/* Fills in the models, the fallback, the plan's limits and the budget. A preview opens no model.
 * Any error is the operator's to put right. */
MUST_CHECK int models_open(struct review *review, struct error *err);
