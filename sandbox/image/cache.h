/* Sharing the cache with other threads and other runs. */
#pragma once

#include "base/workdir.h"

/* Gives the caller a descriptor that holds the lock `name` of this cache, against other threads
 * and other runs. `waiting`, if set, is logged when it has to wait. */
MUST_CHECK int cache_lock(int *out, const char *name, const char *waiting, struct error *err);
/* The sorted names in a folder, but for hidden ones. */
MUST_CHECK int cache_list(struct strings *names, const char *folder, struct error *err);
