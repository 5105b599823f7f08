/* Cache entries that are folders of files: snapshots and layers. An entry is renamed into place
 * whole, and its folder's time says when it was last used. Removing one does not disturb a run that
 * has its files open. */
#pragma once

#include "base/workdir.h"

/* What may stay in one folder of the cache. */
struct entry_limits {
    size_t count;
    uint64_t bytes;
    int64_t used_since; /* seconds since 1970 */
};

/* Removes the entries used longest ago until the rest fit, and adds their size to `*freed`. */
MUST_CHECK int entries_prune(uint64_t *freed, const char *kind, struct entry_limits limits,
                             struct error *err);
/* Has `write` fill a new folder, and renames that to `path`. A failure leaves nothing behind. */
MUST_CHECK int entry_publish(const char *path, const struct workdir *workdir,
                             int (*write)(const char *draft, const void *context, struct error *),
                             const void *context, struct error *err);
