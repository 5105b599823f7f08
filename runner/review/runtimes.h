/* Which compilers and interpreters the image has, so that the model need not ask. */
#pragma once

#include "sandbox/sandbox.h"

/* A new string with a line for each, or NULL if that cannot be found out. A VM with nothing but the
 * image is asked, so the answer holds nothing of a change, and is cached under `key` and the
 * settings' `env`, by which one repository could otherwise word the answer for another. */
char *runtimes_describe(struct sandbox *sandbox, const char *key, const struct strings *env);
