/* What the replays of a reproducer prove. No I/O. */
#pragma once

#include "runner/finding/finding.h"

enum replay_result {
    REPLAY_UNKNOWN, /* it did not run or finish, or its two runs disagree */
    REPLAY_PASSES,
    REPLAY_SHOWS_FAULT,
    REPLAY_OTHER_FAILURE, /* it failed or lacked a program, and did not show the fault */
};

/* One side's runs, taken together. */
struct side_replay {
    enum replay_result result;
    const char *missing; /* as in struct proof_run */
    bool lacks_code;     /* a file or name that the script uses is not on this side */
};

/* Classifies one run by its exit code and by whether it printed `expect`. `exit` may be NO_VALUE,
 * and `expect` NULL. */
enum replay_result replay_judge(int64_t exit, const char *output, const char *expect);
enum evidence evidence_of(const struct side_replay *head, const struct side_replay *base);
/* A new string: the words with which the script replaces a module or function in one of the usual
 * ways, or NULL. The second opinion looks for other ways. `script` may be NULL. */
char *script_stub(const char *script);
/* What is left of the evidence if the script turns out to do so. */
enum evidence evidence_with_stubs(enum evidence evidence);
/* Whether a new replay that earns `now` shows what a report's label stands for. The label may have
 * been lowered by a second opinion, or given by a version that had no weaker ones. */
bool evidence_bears_out(enum evidence now, enum evidence reported);
/* A new string: why the finding's runs prove nothing, as a clause. */
NEVER_NULL char *evidence_why_unverified(const struct finding *finding);
