/* The private folder that each run has inside the cache. */
#pragma once

#include "base/cache.h"

/* All zeros is one that is not open. */
struct workdir {
    char *path;
    int lock_fd; /* held while the run lives, which is how later runs tell leftovers */
};

/* Creates this run's folder, and removes those of runs that were killed. */
MUST_CHECK int workdir_open(struct workdir *out, struct error *err);
/* Removes the folder with all in it. */
void workdir_close(struct workdir *workdir);
#define cleanup_workdir CLEANUP(workdir_close)
