/* Supplies fresh VMs of the head and the base. Threads may share a workbench.
 *
 * A side is prepared once, when it is first needed: its tools and dependencies are installed
 * (runner/environment/), `setup` and `build` run, and the VM is frozen. Each fresh VM is a clone of
 * that one. If the VMM cannot freeze a VM, each fresh VM runs `setup` and `build` again. */
#pragma once

#include "runner/config/settings.h"
#include "runner/environment/environment.h"
#include "runner/git/repository.h"
#include "runner/workbench/ledger.h"
#include "runner/workbench/shell.h"

enum { STEP_TIMEOUT_SECONDS = 1200 };

/* All of it is borrowed. */
struct workbench_inputs {
    struct sandbox *sandbox;
    const struct repository *repository;
    const struct settings *settings;
    const struct recipe *recipe;
    struct ledger *ledger;
    struct deadline deadline;
};

struct workbench;

NEVER_NULL struct workbench *workbench_new(const struct workbench_inputs *inputs);
/* Starts preparing the head in the background. */
void workbench_warm_up(struct workbench *workbench);
/* Waits until the side is ready. A failed step is no error; a failure of the sandbox is. */
MUST_CHECK int workbench_prepare(struct workbench *workbench, enum side side,
                                 const struct step_failure **out, struct error *err);
/* As workbench_prepare, but `*out` is NULL unless a failed step keeps checks and reproducers from
 * running on that side. A detected step that fails on both sides does not, as the two can still be
 * compared. */
MUST_CHECK int workbench_find_blocker(struct workbench *workbench, enum side side,
                                      const struct step_failure **out, struct error *err);
/* Lends the side's failure, whose `step` is NULL if all went well. It does not wait, and returns
 * NULL if the side has not been prepared. */
const struct step_failure *workbench_preparation(const struct workbench *workbench, enum side side);
/* Starts a VM that nothing has touched since the side was prepared. Its `.git` is a placeholder
 * unless `history` is set. It can reach only the hosts that a person wrote. */
MUST_CHECK int workbench_fresh_box(struct workbench *workbench, enum side side, bool history,
                                   struct box **out, struct error *err);
/* A fresh VM for the project's own checks, which has the learned hosts too. Nothing that a model
 * wrote may run in it. */
MUST_CHECK int workbench_check_box(struct workbench *workbench, enum side side, struct box **out,
                                   struct error *err);
/* Runs a script, but not past the review's deadline. */
MUST_CHECK int workbench_run(const struct workbench *workbench, struct box *box,
                             const struct shell_script *script, struct shell_result *out,
                             struct error *err);
/* As workbench_run, for one of the project's own scripts (`step` is setup, build or check). The
 * script stops at the first line that fails, and is recorded in the ledger. */
MUST_CHECK int workbench_run_step(struct workbench *workbench, struct box *box, enum side side,
                                  const char *step, const struct shell_script *script,
                                  struct shell_result *out, struct error *err);
/* Runs `build` again in a box of the head. If it fails, the caller gets its output in `*failure`.
 */
MUST_CHECK int workbench_rebuild(struct workbench *workbench, struct box *box, char **failure,
                                 struct error *err);
/* Once this is true, a command that timed out says nothing about the change. */
bool workbench_out_of_time(const struct workbench *workbench);
/* Stops the background preparation, and adds the installed tools and the learned hosts to `out`. */
void workbench_summarize(struct workbench *workbench, struct environment_summary *out);
void workbench_free(struct workbench *workbench);
DEFINE_CLEANUP(struct workbench, workbench_free)
