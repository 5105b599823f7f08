/* The cache's `images` folder. Content lies in a file named by its digest and never changes; a
 * small record gives it a name. So a new build never disturbs a run that uses the old one.
 * A bundle has such a folder too. It is never written to, and its names come first. */
#pragma once

#include "base/digest.h"
#include "base/record.h"
#include "base/workdir.h"

struct stored {
    char *name;
    char *id;     /* the digest of the content */
    char *recipe; /* a digest of what it was made from */
    char *source; /* what it was made from, in words */
    char *stamp;  /* of the content when it last matched `id` (stamp.h), or NULL */
    int64_t bytes;
    int64_t built;    /* seconds since 1970 */
    int64_t used;     /* seconds since 1970; only store_list sets it */
    char *expired_in; /* see store_note_expiry */
    bool bundled;
    struct strings env;
};

struct stored_list {
    struct stored *items;
    size_t count;
};

void stored_free(struct stored *stored);
#define cleanup_stored CLEANUP(stored_free)
void stored_list_free(struct stored_list *list);

/* Gives the caller the record, and the content opened read-only and marked as used. ENOENT means
 * that it is missing or damaged. */
MUST_CHECK int store_open(struct stored *out, int *fd, const char *name, struct error *err);
/* Whether `name` is whole, made from `recipe`, and at most `age_max` seconds old. */
bool store_is_current(const char *name, const char *recipe, int64_t age_max);
bool store_is_bundled(const char *name);
/* Records that `run` found `name` too old. Returns whether it is the first run to do so. */
bool store_note_expiry(const char *name, const char *run);
/* Moves the file at `draft` in, and fills in the record's id, size and time. */
MUST_CHECK int store_put(struct stored *stored, const char *draft, struct error *err);
/* Lists the bundle's records and then the cache's, each sorted by name. */
MUST_CHECK int store_list(struct stored_list *out, struct error *err);
MUST_CHECK int store_path(char **out, const struct stored *stored, struct error *err);
/* Removes the record; store_collect then removes the content. */
MUST_CHECK int store_forget(const char *name, struct error *err);
/* Removes the content that no record names, and adds its size to `*freed`. */
MUST_CHECK int store_collect(uint64_t *freed, struct error *err);
