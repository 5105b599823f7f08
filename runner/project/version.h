/* Versions of tools, and the constraints on them that config/tools.h accepts. */
#pragma once

#include "base/memory.h"

/* A new string with the first dotted number in a program's `--version` output, or NULL. */
char *version_in_text(const char *text);
/* A bare number matches every version that starts with it: "22" matches 22.3.0 and not 220.1. */
bool version_satisfies(const char *version, const char *constraint);
/* A new string: the same constraint for conda, to which a bare number means exactly that version.
 * Each bare number is first cut to `parts` parts, unless that is 0. */
NEVER_NULL char *version_for_conda(const char *constraint, size_t parts);
