/* Path patterns, as in .gitignore: `*`, `?` and `[a-z]` stay within a folder and `**` crosses
 * folders; a pattern with no inner slash matches at any depth; a folder matches all below it. */
#pragma once

#include "base/error.h"

#define GLOB_LENGTH_MAX 1024

bool glob_matches(const char *pattern, const char *path);
/* The last pattern that matches decides, and one that starts with `!` says no. */
bool glob_list_matches(const struct strings *patterns, const char *path);
/* Refuses a pattern that would silently not mean what its author thinks. */
MUST_CHECK int glob_check(const char *pattern, struct error *err);
