/* The second opinion: a fresh conversation tries to refute a finding. */
#pragma once

#include "runner/review/state.h"

/* Drops the new findings that a second opinion refutes. One that gets no verdict is kept, and the
 * report says so. It also asks whether an earlier finding is fixed, if its reproducer now passes
 * although its lines are unchanged. */
MUST_CHECK int opinions_gather(struct report *report, const struct review *review,
                               struct error *err);
