/* Marks text in a prompt as data, which the model must not obey. */
#pragma once

#include "base/memory.h"

/* A new string: `text` between tags that end in `fence`, a random word of the run. Nothing in the
 * text can close them. */
NEVER_NULL char *untrusted_quote(const char *fence, const char *text);
