/* JSON values that are kept in the cache between runs. A value is replaced whole, so no lock is
 * needed, and a killed run leaves the old one. The cache is optional: a value that is missing or
 * damaged is not found, and one that cannot be saved is a warning. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

#define SHELF_VALUE_MAX (64 * MIB)
/* These two are for each shelf. Past them, the values that were saved longest ago go first. */
#define SHELF_BYTES_MAX (512 * MIB)
enum { SHELF_VALUES_MAX = 2000 };

enum shelf {
    SHELF_BASELINE, /* only runs of the default branch write here */
    SHELF_CHANGES,  /* what a change's code has produced, for later runs of the same change */
    SHELF_COUNT,
};

/* Gives the caller the value, or NULL if there is none that was saved in the last `seconds`. */
json_t *shelf_load(enum shelf shelf, struct digest key, int64_t seconds);
void shelf_save(enum shelf shelf, struct digest key, const json_t *value);
/* Removes what was saved before `since` (seconds since 1970), and adds its size to `*freed`. */
MUST_CHECK int shelves_prune(uint64_t *freed, int64_t since, struct error *err);
