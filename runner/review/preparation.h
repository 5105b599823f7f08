/* What a failed `setup` or `build` means for the review. */
#pragma once

#include "runner/review/state.h"

/* Waits for the head's steps, and enters any failure in the report. */
MUST_CHECK int preparation_report(struct review *review, struct error *err);
