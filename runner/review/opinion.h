/* The second opinion: a fresh conversation tries to refute a finding. */
#pragma once

#include "runner/review/state.h"

/* Drops the new findings that it refutes; one that gets no verdict is kept, and the report says so.
 * It also decides on earlier findings whose script now passes although their lines stand. */
MUST_CHECK int opinions_gather(struct review *review, struct error *err);
