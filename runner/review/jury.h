/* Has every model review every batch, independently and at once. */
#pragma once

#include "runner/review/state.h"

/* Adds their findings and summaries to the report, and says of each planned file whether it was
 * reviewed: it was if, for each of its parts, some model finished. */
MUST_CHECK int jury_review(struct review *review, struct error *err);
