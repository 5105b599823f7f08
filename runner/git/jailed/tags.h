/* The repository's tags, for `git describe` in the guest. */
#pragma once

#include "runner/git/jailed/objects.h"

enum { NEAREST_TAGS_MAX = 16 };

struct tag {
    char *name;     /* after refs/tags/ */
    git_oid target; /* the commit, unless the tag is annotated */
    git_oid commit;
};

struct tags {
    LIST_OF(struct tag) all; /* those of one commit are neighbours */
    struct oid_map first_of_commit;
    const struct tag *nearest[NEAREST_TAGS_MAX];
    size_t nearest_count;
};

/* `nearest` gets the tags that `commit` reaches, the newest first. If a shallow history has no
 * version among them, the highest of the tags whose commits were not fetched comes last. */
void tags_load(struct tags *out, const struct session *session, const git_oid *commit);
void tags_free(struct tags *tags);
#define cleanup_tags CLEANUP(tags_free)

/* Appends a line of packed-refs that puts the tag on `commit`. An annotated tag that belongs to
 * another commit, or whose object was not fetched, is made anew. */
MUST_CHECK int tags_send(struct buf *refs, struct object_writer *writer, const struct tag *tag,
                         const git_oid *commit, struct error *err);

#define STAND_IN_SIGNATURE "Glovebox <glovebox@example.com> 946684800 +0000"
