/* The plan of a review and its likely cost, with no model and no VM. */
#pragma once

#include "runner/review/state.h"

/* Gives the caller the report's `plan`. The briefings' context must be complete. */
MUST_CHECK int preview_make(json_t **out, const struct review *review, struct error *err);
