/* Runs one of the project's own scripts in a box, and records it in the ledger. */
#pragma once

#include "base/digest.h"
#include "runner/project/project.h"
#include "runner/project/shell.h"
#include "runner/project/step_failure.h"

/* A VM that dies says nothing about the change, so what ran in it is tried once more. */
enum { LOST_VM_ATTEMPTS = 2 };

/* NULL-terminated: "head", "base" and "default branch". */
extern const char *const tree_names[];

/* What the steps in one box met with. Start from all zeros. */
struct step_outcome {
    struct step_failure failure;
    struct network_log network;
    bool ran_short; /* the VM's memory or disk ran out */
};

void step_outcome_free(struct step_outcome *outcome);
#define cleanup_step_outcome CLEANUP(step_outcome_free)

/* If the step fails, that is recorded with step_failure_keep and is no error, unless the runner's
 * own disk was at fault. */
MUST_CHECK int step_run(const struct project *project, struct box *box, const struct step *step,
                        struct step_outcome *outcome, struct error *err);
/* Runs a check in the same way, which the ledger lists as `name`. A time-out of 0 is a step's. */
MUST_CHECK int step_run_check(const struct project *project, struct box *box, enum side side,
                              const char *name, const struct shell_script *script,
                              struct shell_result *out, struct error *err);
/* How long a step, or a check with no limit of its own, may take. */
int64_t step_seconds_max(const struct settings *settings);

/* Adds a list to a cache key, ignoring order and repeats. */
void step_hash_set(struct hasher *hasher, const struct strings *items);
void step_hash_hosts(struct hasher *hasher, const struct network_policy *policy);
/* What one login could download must not reach a run with another, or with none. */
void step_hash_logins(struct hasher *hasher, const struct network_policy *policy);
