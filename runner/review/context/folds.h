/* Folds an edit that is repeated mechanically to one example and a list of lines. No I/O. */
#pragma once

#include "runner/review/context/definitions.h"
#include "runner/review/context/rows.h"

/* `versions` has both versions of each of the `count` files. */
void folds_make(struct rows *files, struct parsed_file (*versions)[SIDE_COUNT], size_t count);
