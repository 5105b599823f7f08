/* The baseline's layer: the caches of compilers and package managers, as the default branch's build
 * and checks left them. Threads may share it. Nothing here fails a run: what goes wrong is a
 * warning, and only makes a build slower. */
#pragma once

#include "runner/project/project.h"

struct tool_caches;

/* Borrows the project, which has been started. */
NEVER_NULL struct tool_caches *tool_caches_new(const struct project *project);
/* Whether this side is to run for the sake of its caches. `tree` is the side's. */
bool tool_caches_wanted(struct tool_caches *caches, enum side side,
                        const struct tree_summary *tree);
/* The time that the files of such a side must have. */
int64_t tool_caches_own_mtime(void);
/* Adds the layer, if there is one that suits, to a spec that has all its other layers. The caller
 * owns the spec's `env`, to which this adds too. */
void tool_caches_add(struct tool_caches *caches, enum side side, const struct tree_summary *tree,
                     struct box_spec *spec);
/* Takes the caches from a BOX_TO_SAVE of that side, and frees the box as box_stop does. */
void tool_caches_take(struct tool_caches *caches, struct box *box);
/* Makes what was taken the baseline's layer. Call it when no side is under way. */
void tool_caches_save(struct tool_caches *caches);
/* Forgets what was taken and not saved. */
void tool_caches_discard(struct tool_caches *caches);
/* Stop its boxes first. */
void tool_caches_free(struct tool_caches *caches);
