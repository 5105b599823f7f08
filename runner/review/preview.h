/* The plan of a review and its likely cost, with no model and no VM. */
#pragma once

#include "runner/review/state.h"

/* Fills the report's `plan`. */
MUST_CHECK int preview_make(struct review *review, struct error *err);
