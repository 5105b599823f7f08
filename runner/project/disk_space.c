#include "runner/project/disk_space.h"

#include "base/log.h"
#include "runner/git/cache.h"
#include "sandbox/image/image.h"
#include "sandbox/layer.h"
#include "sandbox/vm/entries.h"
#include "sandbox/vm/snapshot.h"

#include <time.h>

/* Enough for the VMs of a large project to fill their disks. */
#define AMPLE_BYTES ((uint64_t)16 * 1024 * MIB)

enum { DAY_SECONDS = 24 * 60 * 60 };

/* A failure is only logged, as the run may well fit without that space. */
static void remove_expired(const char *runs)
{
    int64_t week_ago = time(NULL) - IMAGE_FRESH_SECONDS;
    struct entry_limits git = {GIT_CACHE_ENTRIES_MAX, GIT_CACHE_BYTES_MAX,
                               time(NULL) - (int64_t)GIT_CACHE_DAYS_MAX * DAY_SECONDS};
    uint64_t freed = 0;
    struct error err;
    /* An old image is still usable, and only a download brings it back, so it goes last. */
    if (layers_prune(&freed, week_ago, &err) < 0 || snapshots_prune(&freed, week_ago, &err) < 0 ||
        entries_prune(&freed, "git", git, &err) < 0 ||
        (cache_free_bytes(runs) < CACHE_SCARCE_BYTES && images_prune(&freed, week_ago, &err) < 0))
        log_warning("cannot remove the cache's expired entries: %s", err.message);
    if (freed >= MIB)
        log_info("removed %ju MiB of expired entries from the cache", (uintmax_t)(freed / MIB));
}

int disk_space_open_workdir(struct workdir *out, struct error *err)
{
    cleanup_free char *runs = NULL;
    if (cache_folder(&runs, "runs", err) < 0)
        return -1;
    if (cache_free_bytes(runs) < AMPLE_BYTES)
        remove_expired(runs);
    return workdir_open(out, err) < 0 ? cache_explain_space(err) : 0;
}
