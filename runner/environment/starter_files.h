/* The files that `glovebox init` writes, each as a new string. No I/O. */
#pragma once

#include "runner/environment/recipe.h"

#define STARTER_ACTION "your-org/glovebox/action@main"

/* `settings` has the detected checks. */
NEVER_NULL char *starter_settings(const struct detection *detection,
                                  const struct settings *settings);
/* `action` stands after `uses:`. */
NEVER_NULL char *starter_workflow(const char *action);
