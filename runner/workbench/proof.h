/* Replays a finding's reproducer, each time in a fresh VM, and tries its suggestion.
 * runner/finding/evidence.h says what the runs prove. */
#pragma once

#include "runner/finding/evidence.h"
#include "runner/workbench/checks.h"

#include <stdatomic.h>

enum { REPLAY_SECONDS_MAX = 900 };

/* All of it is borrowed, and threads may share it. */
struct prover {
    struct sides *sides;
    struct source source;
    const struct checks *checks;           /* a suggestion must not make them worse */
    const atomic_bool *checks_are_running; /* or NULL; they may not be read meanwhile */
};

/* Runs the reproducer twice on one side, and adds the runs to the finding, from which `out`
 * borrows. Network decisions are added to `network`. */
MUST_CHECK int proof_replay_side(const struct prover *prover, struct finding *finding,
                                 enum side side, struct side_replay *out,
                                 struct network_log *network, struct error *err);
/* Replays the reproducer and tries the suggestion. Overwrites the finding's `runs`, `evidence`,
 * `fix_verified`, `committable` and `fix_problem`. */
MUST_CHECK int proof_establish(const struct prover *prover, struct finding *finding,
                               struct network_log *network, struct error *err);
/* Whether its suggestion has not been tried with the checks, because those were still running. */
bool proof_fix_awaits_checks(const struct finding *finding);
/* Tries those suggestions, of the findings that will be posted. The checks must have ended. */
MUST_CHECK int proof_check_late_fixes(const struct prover *prover, struct finding_list *findings,
                                      struct error *err);
/* Returns whether the checks have ended by the deadline. */
bool proof_await_checks(const struct prover *prover, struct deadline deadline);
/* Appends the finding's evidence with its meaning, and then the runs, leaving out a run that
 * repeats the one before. */
void proof_describe(struct buf *out, const struct finding *finding);
