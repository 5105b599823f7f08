/* Where a change comes from. */
#pragma once

#include "base/memory.h"

/* A commit on a server. With both fields, the id is what counts, and the ref is how to get it from
 * a server that does not serve commits by id. */
struct git_revision {
    const char *ref; /* a full ref; from a user, any revision */
    const char *id;  /* 40 hex digits, or NULL */
};

enum { EARLIER_COMMITS_MAX = 8 };

struct git_source {
    const char *location; /* a URL, or a local repository, which is only read */
    const char *token;    /* for the URL, or NULL */
    struct git_revision base;
    struct git_revision head;
    struct git_revision trusted; /* where settings come from; all NULL means `base` */
    /* The ids of heads and merge bases that earlier reviews saw, up to the first NULL, for
     * change_list_since. One that is not valid or not to be had is passed over. */
    const char *earlier[EARLIER_COMMITS_MAX];
};
