/* The second opinion: a fresh conversation tries to refute each finding before it is posted. */
#pragma once

#include "runner/review/state.h"

/* Drops the findings that it refutes. One that gets no verdict is kept, and the report says so. */
MUST_CHECK int opinions_gather(struct review *review, struct error *err);
