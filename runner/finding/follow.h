/* Follows a finding's lines from an earlier commit to the current one, through the diff between the
 * two. No I/O.
 *
 * The diff says which current lines took the place of the old ones. If the quoted code is among
 * them, white space aside, it is unchanged. If not, it may have moved: the diff must then add it
 * elsewhere, and a single line must come with one of its old neighbours. Equal text that merely
 * occurs elsewhere is not accepted, unless the earlier commit is unavailable and there is no
 * diff. */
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
    /* Appends a file's current text, or nothing if the file does not exist. */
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

/* On entry `place` has the earlier path, lines and quote (which may be NULL). They are replaced
 * with the current ones, unless the result is CODE_GONE. */
enum code_status follow_code(struct code_place *place, const struct follow_source *source);
void code_place_free(struct code_place *place);

/* Gives the lines of the patch's side `from` the numbers that they have on its other side. False if
 * the patch changes one of them, or adds one between them. */
bool patch_renumber(const char *patch, enum side from, int64_t *first_line, int64_t *last_line);
/* Whether any of these lines is in the patch: shown in a hunk for the head, or deleted for the
 * base. */
bool patch_touches(const char *patch, enum side side, int64_t first_line, int64_t last_line);
