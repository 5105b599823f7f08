/* Runs numbered jobs on a few threads, in order. */
#pragma once

#include "base/deadline.h"

struct pool_work {
    size_t count;
    size_t threads;
    struct deadline deadline; /* soon after it, the jobs are cancelled */
    void (*run)(void *context, size_t index);
    /* Called on the caller's thread about twice a minute. May be NULL. */
    void (*on_progress)(void *context, size_t done);
    void *context;
};

/* Every job is run, after cancellation too, so that each can record how it ended. */
MUST_CHECK int pool_run(const struct pool_work *work, struct error *err);
