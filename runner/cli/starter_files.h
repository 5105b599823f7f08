/* The files that `glovebox init` writes, each as a new string. No I/O. */
#pragma once

#include "runner/project/project.h"

#define STARTER_ACTION "your-org/glovebox/action@main"

NEVER_NULL char *starter_settings(const struct project *project);
/* `action` stands after `uses:`. */
NEVER_NULL char *starter_workflow(const char *action);
