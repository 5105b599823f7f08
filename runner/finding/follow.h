/* Follows a finding's lines from an earlier commit to today's, through the diff between the two.
 * No I/O.
 *
 * The diff says which of today's lines stand where the old ones stood. If the quoted code is among
 * them, white space aside, it is the same. If not, it may have moved: the diff then adds it
 * elsewhere together with one of its neighbours. Text that merely occurs elsewhere is never taken
 * for it, except when the earlier commit is no longer to be had and there is no diff. */
#pragma once

#include "base/buf.h"
#include "runner/finding/finding.h"

struct file_diff {
    const char *old_path; /* NULL for an added file */
    const char *path;     /* NULL for a deleted file */
    const char *patch;    /* unified hunks */
};

struct follow_source {
    bool has_diff;
    LIST_OF(struct file_diff) files; /* a file that is not here is unchanged */
    /* Appends today's text of a file, or nothing if it has none. */
    void (*read)(void *context, const char *path, struct buf *out);
    void *context;
};

/* Both strings are owned. */
struct code_place {
    char *path;
    int64_t first_line;
    int64_t last_line;
    char *lines; /* their text, joined by \n */
};

/* `place` comes with the earlier path, lines and quote (which may be NULL), and leaves with
 * today's. With CODE_GONE it is left as it was. */
enum code_fate follow_code(struct code_place *place, const struct follow_source *source);
void code_place_free(struct code_place *place);

/* Whether a comment on these lines would be on the patch: on the head's side, whether a hunk shows
 * one of them, and on the base's, whether it deletes one. */
bool patch_touches(const char *patch, enum side side, int64_t first_line, int64_t last_line);
