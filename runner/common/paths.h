/* What a path alone says about a file. */
#pragma once

#include <stdbool.h>

/* Whether it holds one of the words, in any case. A NULL ends them. */
bool path_mentions(const char *path, const char *const *words);
bool path_is_prose(const char *path);
