/* One run of one check on one side. */
#pragma once

#include "runner/project/sides.h"
#include "runner/report/attempt.h"
#include "runner/report/commands.h"

/* One run of one of the plan's checks, in a fresh VM so that no check depends on what another left.
 * If it has passed before with the same inputs, that run is taken instead, and no VM starts. On
 * the head, the changed files' lines are measured. */
MUST_CHECK int check_attempt_run(struct check_attempt *out, struct sides *sides,
                                 const struct check_setting *check, enum side side,
                                 struct error *err);
/* Runs on the head without measuring, for a check that failed while it was measured. */
MUST_CHECK int check_attempt_run_plain(struct check_attempt *out, struct sides *sides,
                                       const struct check_setting *check, struct error *err);
/* Fills a zeroed `out` from a run that serves only to measure, if the `head`'s run asks for one. */
void check_measure_separately(struct measure *out, const struct check_attempt *head,
                              struct sides *sides, const struct check_setting *check);
/* As check_attempt_run, but it always runs and stores nothing. `check` need not be one of the
 * plan's. */
MUST_CHECK int check_attempt_run_anew(struct check_attempt *out, struct sides *sides,
                                      const struct check_setting *check, enum side side,
                                      struct error *err);
/* Whether check_attempt_run would take an earlier run. */
bool check_attempt_is_stored(struct sides *sides, const struct check_setting *check,
                             enum side side);
/* Fills a zeroed `out` with the check's last passing run on the default branch, whatever the tree
 * was. It tells how long the check takes and which tests it has, and vouches for nothing. */
bool check_attempt_last_pass(struct check_attempt *out, struct sides *sides,
                             const struct check_setting *check);
/* One run of a check in `box`, which the ledger lists as `step`. */
MUST_CHECK int check_attempt_in(struct check_attempt *out, struct sides *sides, struct box *box,
                                const struct check_setting *check, enum side side, const char *step,
                                struct error *err);
