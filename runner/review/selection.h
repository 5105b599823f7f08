/* Which changed files are reviewed, and why each of the others is not. */
#pragma once

#include "runner/config/settings.h"
#include "runner/git/change.h"
#include "runner/report/report.h"

/* Loads the patches that matter, and adds one entry to `report->files` for each changed file, in
 * the change's order. Those left without a reason are to be reviewed. `known_patches` may be NULL.
 */
MUST_CHECK int selection_make(struct report *report, struct change *change,
                              const struct repository *repository, const struct settings *settings,
                              const struct strings *known_patches, struct error *err);
