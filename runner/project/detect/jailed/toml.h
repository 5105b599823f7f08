#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gives a new string: the document as JSON if it returns true, and else what is wrong with it. */
bool toml_to_json(char **out, const char *text, size_t length);
