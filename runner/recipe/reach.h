/* Which changed files the checks of a recipe can vouch for. */
#pragma once

#include "runner/project/project.h"

/* Whether the path is within one of the recipe's own checks, and if it is source code, in the
 * language in which that check noticed a break. */
bool recipe_check_covers(const struct project_plan *plan, const struct check_setting *check,
                         const char *path);
/* If the recipe leaves tests out, adds the changed source files that may have no others. */
void recipe_find_unreached(struct strings *out, const struct project *project);
