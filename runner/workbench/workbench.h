/* The two sides of a change, each set up and built once, as a source of fresh VMs.
 * Threads may share a workbench. A side is prepared when it is first needed. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/repository.h"
#include "runner/workbench/ledger.h"
#include "runner/workbench/shell.h"

enum { STEP_TIMEOUT_SECONDS = 1200 };

/* How a side's `setup` and `build` went. */
struct preparation {
    const char *failed_step; /* "setup", "build", or NULL */
    int64_t exit;
    char *output;
};

/* All of it is borrowed. */
struct workbench_parts {
    struct sandbox *sandbox;
    const struct repository *repository;
    const struct settings *settings;
    struct ledger *ledger;
    struct deadline deadline;
};

struct workbench;

NEVER_NULL struct workbench *workbench_new(const struct workbench_parts *parts);
const struct workbench_parts *workbench_parts(const struct workbench *workbench);
/* Starts preparing the head in the background. */
void workbench_warm_up(struct workbench *workbench);
/* Waits until the side is ready. A failed step is no error; a failure of the sandbox is. */
MUST_CHECK int workbench_prepare(struct workbench *workbench, enum side side,
                                 const struct preparation **out, struct error *err);
/* NULL if the side has not been prepared. */
const struct preparation *workbench_preparation(const struct workbench *workbench, enum side side);
/* A VM that nothing has touched since the preparation, with a stand-in `.git` unless `history`. */
MUST_CHECK int workbench_fresh_box(struct workbench *workbench, enum side side, bool history,
                                   struct box **out, struct error *err);
/* Runs one of the project's own scripts (setup, build or a check), and enters it in the ledger. */
MUST_CHECK int workbench_run_step(struct workbench *workbench, struct box *box, enum side side,
                                  const char *step, const char *script, struct box_result *out,
                                  struct error *err);
void workbench_free(struct workbench *workbench);
DEFINE_CLEANUP(struct workbench, workbench_free)
