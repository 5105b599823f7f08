/* The baseline as one file, which takes it to another machine through Actions' cache.
 *
 * actions/cache cannot be given the cache's folders: they hold other repositories' entries too, and
 * its tar would fill the holes of each layer's disk, which has the size of a VM's.
 *
 * Snapshots and the record of a passed `glovebox check` belong to one machine, and stay there. The
 * rest keeps its age, and is checked by its digest and its key as any entry of the cache is. */
#pragma once

#include "base/error.h"

/* Actions keeps 10 GB for a repository. GLOVEBOX_ARCHIVE_MIB changes this. */
enum { ARCHIVE_DEFAULT_MIB = 4096 };

/* Call it before the project is opened. It checks `path` and the limit, and starts to note the
 * entries that are used. */
MUST_CHECK int baseline_begin(const char *path, struct error *err);
/* Writes the portable entries (portable.h) that fit. A failure leaves `path` as it was. */
MUST_CHECK int baseline_save(const char *path, struct error *err);
/* Adds the entries that are newer than the cache's own, but no image or layer that was built
 * before `since` (seconds since 1970). A file that cannot be read to its end adds nothing. */
MUST_CHECK int baseline_restore(const char *path, int64_t since, struct error *err);
