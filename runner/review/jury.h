/* Has every model review every batch, independently and at once. */
#pragma once

#include "runner/review/state.h"

/* Adds the models' findings and summaries to the report. A planned file is marked as reviewed if,
 * for each of its parts, some model finished. */
MUST_CHECK int jury_review(struct report *report, const struct review *review, struct error *err);
