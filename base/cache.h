/* The cache, which threads and runs share. */
#pragma once

#include "base/deadline.h"

#define CACHE_REMEDY "set GLOVEBOX_CACHE to a folder that this user can write to"
#define CACHE_SPACE_REMEDY                                                                         \
    "free space there (`glovebox image prune --all` empties the cache), or set GLOVEBOX_CACHE to " \
    "a larger disk"
#define CACHE_LOCK_WAIT_MS (120 * MINUTE_MS)
/* With less than this free, a failure is probably due to the disk. */
#define CACHE_SCARCE_BYTES (256 * MIB)

/* Gives the caller the absolute path of `name` in the cache, and creates that folder. The cache is
 * GLOVEBOX_CACHE, else `glovebox` in the XDG cache folder. */
MUST_CHECK int cache_folder(char **out, const char *name, struct error *err);

/* Gives the caller a descriptor that holds the lock `name` of this cache, against other threads and
 * other runs. If the lock is busy and `waiting` is not NULL, that text is logged once. */
MUST_CHECK int cache_lock(int *out, const char *name, const char *waiting, struct error *err);
/* The same, but it gives up with ETIMEDOUT at `deadline`. */
MUST_CHECK int cache_lock_until(int *out, const char *name, const char *waiting,
                                struct deadline deadline, struct error *err);
/* The lock of whoever makes the entry of this `kind` that has the hexadecimal `key`. Entries share
 * locks, so hold only one of a kind at a time. */
MUST_CHECK int cache_lock_entry(int *out, const char *kind, const char *key, const char *waiting,
                                struct deadline deadline, struct error *err);
/* The free space on the disk that holds `path`, or UINT64_MAX if that is unknown. */
uint64_t cache_free_bytes(const char *path);
/* Adds the free space and the remedy to an error, if the disk of the runs' folders is nearly full.
 * The programs that write there report that in many ways. Returns -1. */
int cache_explain_space(struct error *err);
/* Adds the names in a folder, sorted, except those that start with a dot. */
MUST_CHECK int cache_list(struct strings *names, const char *folder, struct error *err);
