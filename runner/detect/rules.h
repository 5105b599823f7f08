/* The files of ecosystems/, which are compiled in. */
#pragma once

#include "base/json.h"

/* A new object: `common`, and `families`, an array with the other files. */
NEVER_NULL json_t *rules_load(void);
