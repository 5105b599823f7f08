/* The pull requests in a merge queue's commit.
 *
 * The event names only the last. But the commit also holds all that are ahead of it, and a queue
 * can be set to merge those on this commit's checks alone. So the queue itself is read. */
#pragma once

#include "runner/github/target.h"

struct queued_pull {
    int64_t number;
    char *head_id;
    bool from_outsider; /* a fork or Dependabot */
};

struct queued_pulls {
    struct queued_pull *items;
    size_t count;
};

/* Lists the pull requests that the target's head contains. ESTALE says that the queue no longer has
 * that commit. */
MUST_CHECK int merge_queue_read(struct queued_pulls *out, struct github *github,
                                const struct target *target, struct error *err);
void queued_pulls_free(struct queued_pulls *pulls);
