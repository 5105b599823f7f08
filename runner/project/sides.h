/* Supplies fresh VMs of the head and the base. Threads may share them.
 *
 * A side is prepared once, when it is first needed: its cached steps are stacked (layers.h), the
 * others run, and the VM is frozen. Each fresh VM is a clone of that one. If the VMM cannot freeze
 * a VM, each fresh VM runs `setup` and `build` again. */
#pragma once

#include "runner/project/asked_hosts.h"
#include "runner/project/step.h"

/* Borrows the project. */
NEVER_NULL struct sides *sides_new(const struct project *project);
/* Call it when the plan has got other checks, while nothing runs. */
void sides_renew_checks(struct sides *sides);
const struct project *sides_project(const struct sides *sides);
struct asked_hosts *sides_asked_hosts(struct sides *sides);
struct tool_caches *sides_caches(const struct sides *sides);
/* Lends what identifies the side's files. It prepares nothing. */
MUST_CHECK int sides_tree(struct sides *sides, enum side side, const struct tree_summary **out,
                          struct error *err);
/* Waits until the side is ready. A failed step is no error; a failure of the sandbox is. */
MUST_CHECK int sides_prepare(struct sides *sides, enum side side, const struct step_failure **out,
                             struct error *err);
/* As sides_prepare, but `*out` is NULL unless a failed step keeps checks and reproducers from
 * running on that side. A detected step that fails on both sides does not, as the two can still be
 * compared. */
MUST_CHECK int sides_find_blocker(struct sides *sides, enum side side,
                                  const struct step_failure **out, struct error *err);
/* Builds or opens the cached layers of a side that stored results have spared from being prepared.
 * No other thread may be using the side. */
MUST_CHECK int sides_open_layers(struct sides *sides, enum side side, struct error *err);
/* Whether a prepared side had no failure and no outage, so that its results may be stored. */
bool sides_is_sound(const struct sides *sides, enum side side);
/* For a plan with no checks: whether an earlier run prepared the same inputs without a failure. */
bool sides_steps_worked_before(struct sides *sides, enum side side);
/* Whether the steps, or a check in this box, may have depended on the checkout's prose. */
bool sides_opened_prose(const struct sides *sides, struct box *box, enum side side);
/* Lends the side's failure, whose `step` is NULL if all went well. It does not wait, and returns
 * NULL if the side has not been prepared. */
const struct step_failure *sides_failure(const struct sides *sides, enum side side);
/* Starts a VM that nothing has touched since the side was prepared. Its `.git` is a placeholder
 * unless `history` is set. It can reach only the hosts that a person wrote. */
MUST_CHECK int sides_fresh_box(struct sides *sides, enum side side, bool history, struct box **out,
                               struct error *err);
/* A fresh VM for the project's own checks, which has the learned hosts too, and watches the
 * checkout's prose (box_watch_files). Nothing that a model wrote may run in it. */
MUST_CHECK int sides_check_box(struct sides *sides, enum side side, enum box_use use,
                               struct box **out, struct error *err);

/* Whether a check has run on the base, and so has put its downloads on record. */
struct base_run {
    pthread_mutex_t lock; /* held while it runs */
    bool has_run;
};

/* Lends the state of `check`, which must be an item of the plan's checks. */
struct base_run *sides_base_run(struct sides *sides, const struct check_setting *check);
/* Runs a script in a command's slot (slots.h), but not past the project's deadline. */
MUST_CHECK int sides_run(const struct sides *sides, struct box *box,
                         const struct shell_script *script, struct shell_result *out,
                         struct error *err);
/* As step_run_check. */
MUST_CHECK int sides_run_check(const struct sides *sides, struct box *box, enum side side,
                               const char *name, const struct shell_script *script,
                               struct shell_result *out, struct error *err);
/* Runs `build` again in a box of the head. If it fails, the caller gets its output in `*failure`.
 */
MUST_CHECK int sides_rebuild(const struct sides *sides, struct box *box, char **failure,
                             struct error *err);
/* Whether the host has the memory for a VM of each side at once. */
bool sides_fit_together(const struct sides *sides);
/* Once this is true, a check that timed out says nothing about the change. */
bool sides_out_of_time(const struct sides *sides);
/* Keeps the default branch's caches and downloads, if it ran. Call it when nothing else is running.
 */
void sides_save_baseline(struct sides *sides);
/* Adds the installed tools and the learned hosts to `out`. No side may be under way. */
void sides_summarize(struct sides *sides, struct environment_summary *out);
void sides_free(struct sides *sides);
DEFINE_CLEANUP(struct sides, sides_free)
