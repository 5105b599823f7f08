/* One run of one check on one side. */
#pragma once

#include "runner/project/sides.h"
#include "runner/report/attempt.h"

/* One run, in a fresh VM so that no check depends on what another left. */
MUST_CHECK int check_attempt_run(struct check_attempt *out, struct sides *sides,
                                 const struct check_setting *check, enum side side,
                                 struct error *err);
/* One run of a check in `box`, which the ledger lists as `step`. */
MUST_CHECK int check_attempt_in(struct check_attempt *out, struct sides *sides, struct box *box,
                                const struct check_setting *check, enum side side, const char *step,
                                struct error *err);
