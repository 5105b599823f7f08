/* The stage that decides which files are read, and in which conversations. */
#pragma once

#include "runner/review/state.h"

/* Lists the files in the report, and plans this shard's batches. The models must be open. */
MUST_CHECK int batches_make(struct review *review, struct error *err);
