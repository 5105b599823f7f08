/* Where a change comes from. */
#pragma once

#include "base/memory.h"

/* A commit on a server. With both fields, the id is what counts, and the ref is how to get it from
 * a server that does not serve commits by id. */
struct git_revision {
    const char *ref; /* a full ref; from a user, any revision */
    const char *id;  /* 40 hex digits, or NULL */
};

enum { EARLIER_COMMITS_MAX = 10 };

/* As the `ref` of a base: the remote's default branch, else `main` or `master`. */
#define DEFAULT_BRANCH_REF "@{default}"

struct git_source {
    const char *location; /* a URL, or a local repository, which is only read */
    const char *token;    /* for the URL, or NULL */
    bool is_public;       /* its host, which is trusted, says that anyone may read it */
    struct git_revision base;
    struct git_revision head;
    struct git_revision trusted; /* where settings come from; all NULL means `base` */
    bool skips_merge;            /* the merge base and the head run, even if `base` has moved on */
    /* For a local repository: the head is HEAD with all uncommitted and untracked work on top. */
    bool dirty;
    bool mentions_dirty; /* without `dirty`, such work is a caveat if the head is HEAD */
    /* The ids of heads and merge bases that earlier reviews saw, up to the first NULL, for
     * change_list_since. An id that is invalid or cannot be fetched is skipped. */
    const char *earlier[EARLIER_COMMITS_MAX];
};
