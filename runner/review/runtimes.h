/* Which compilers, interpreters and tools the image has, so that the model need not ask. */
#pragma once

#include "sandbox/sandbox.h"

/* A new string with a line for each, or NULL if that cannot be found out. The VM that is asked has
 * only the image, so the answer holds nothing from a change and can be cached. The cache key
 * includes `env` as well as `key`, because otherwise one repository's `env` could alter the answer
 * that another repository gets. */
char *runtimes_describe(struct sandbox *sandbox, const char *key, const struct strings *env);
/* Whether such a description, which may be NULL, names the command's program. */
bool runtimes_include(const char *description, const char *command);
