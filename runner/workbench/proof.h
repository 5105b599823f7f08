/* Replays a finding's reproducer, each time in a fresh VM, and tries its suggestion.
 * runner/finding/evidence.h says what the runs prove. */
#pragma once

#include "runner/finding/evidence.h"
#include "runner/workbench/checks.h"

enum { REPLAY_SECONDS_DEFAULT = 90, REPLAY_SECONDS_MAX = 900 };

/* All of it is borrowed, and threads may share it. */
struct prover {
    struct sides *sides;
    struct source source;
    const struct checks *checks; /* a suggestion must not make them worse */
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
/* Appends the finding's evidence with its meaning, and then the runs, leaving out a run that
 * repeats the one before. */
void proof_describe(struct buf *out, const struct finding *finding);
