/* A list of commands as one shell script, for a shell that runs with `set -e`. */
#pragma once

#include "base/memory.h"

/* A new script that stops at the first command, or line of one, that fails. */
NEVER_NULL char *script_join(const struct strings *commands);
/* A new string for logs, models and reports: the commands as their author wrote them. */
NEVER_NULL char *script_display(const char *script);
