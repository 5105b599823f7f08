/* What is wrong with a recipe by the look of it. No I/O. */
#pragma once

#include "runner/project/plan.h"

/* Refuses a recipe that could report success whatever the code does, that shows source to an
 * `install` step, or with which a change would not get a dependency that it adds. `paths` are the
 * default branch's. */
MUST_CHECK int recipe_inspect(const struct settings *recipe, const struct detection *detection,
                              const struct strings *paths, struct error *err);
