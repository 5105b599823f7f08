/* Replays a finding's reproducer, each time in a fresh VM, and labels what that shows. */
#pragma once

#include "runner/workbench/workbench.h"

enum { REPLAY_SECONDS_DEFAULT = 90, REPLAY_SECONDS_MAX = 900 };

enum run_outcome {
    RUN_PASSES,
    RUN_SHOWS,
    RUN_VOID,
    RUN_UNSTEADY, /* of a side: its two runs disagree, or the review's time ran out */
};

/* `exit` may be NO_VALUE, and `expect` NULL. */
enum run_outcome proof_judge_run(int64_t exit, const char *output, const char *expect);
enum evidence proof_label(enum run_outcome head, enum run_outcome base);

/* Runs the reproducer twice on one side, and adds the runs to the finding. Network decisions are
 * added to `network`. */
MUST_CHECK int proof_replay_side(struct workbench *workbench, struct finding *finding,
                                 enum side side, enum run_outcome *out, struct network_log *network,
                                 struct error *err);
/* Sets `runs`, `evidence`, `fix_verified` and `committable`, whatever they were. */
MUST_CHECK int proof_establish(struct workbench *workbench, struct finding *finding,
                               struct network_log *network, struct error *err);
/* Appends the label's meaning and the runs, leaving out a run that repeats the one before. */
void proof_describe(struct buf *out, const struct finding *finding);
