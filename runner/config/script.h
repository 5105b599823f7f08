/* A list of commands as one shell script, for a shell that runs with `set -e`. */
#pragma once

#include "base/memory.h"

/* A new script that stops at the first command, or line of one, that fails. */
NEVER_NULL char *script_join(const struct strings *commands);
/* A new string for logs, models and reports: the commands as their author wrote them. */
NEVER_NULL char *script_display(const char *script);

/* As a line of `setup` or `build`, or an item of `install` or `checks`, this stands for the
 * detected steps of that kind. */
#define SCRIPT_DETECTED "detected"

/* These two accept NULL. */
bool script_is_detected(const char *script);
bool script_has_detected(const char *script);
/* A new script with `detected`, which may be empty, in the place of each such line. */
NEVER_NULL char *script_expand(const char *script, const char *detected);
