/* The cache, which threads and runs share. */
#pragma once

#include "base/deadline.h"

#define CACHE_REMEDY "set GLOVEBOX_CACHE to a folder that this user can write to"

/* Gives the caller the absolute path of `name` in the cache, and creates that folder. The cache is
 * GLOVEBOX_CACHE, else `glovebox` in the XDG cache folder. */
MUST_CHECK int cache_folder(char **out, const char *name, struct error *err);

/* Gives the caller a descriptor that holds the lock `name` of this cache, against other threads
 * and other runs. `waiting`, if set, is logged when it has to wait. */
MUST_CHECK int cache_lock(int *out, const char *name, const char *waiting, struct error *err);
/* The same, but it gives up with ETIMEDOUT at `deadline`. */
MUST_CHECK int cache_lock_until(int *out, const char *name, const char *waiting,
                                struct deadline deadline, struct error *err);
/* The sorted names in a folder, but for hidden ones. */
MUST_CHECK int cache_list(struct strings *names, const char *folder, struct error *err);
