/* What a change does to each file, from the merge base to the head, with renames.
 * Patches are made from decoded content, so neither an encoding nor `.gitattributes` hides one. */
#pragma once

#include "base/digest.h"
#include "runner/git/repository.h"

#define CHANGED_FILE_MAX (8 * MIB)

enum { CHANGED_FILES_MAX = 100000 };

enum patch_kind {
    PATCH_NOT_LOADED,
    PATCH_TEXT,
    PATCH_BINARY,
    PATCH_TURNED_BINARY, /* text before the change */
    PATCH_TOO_LARGE,
};

struct hunk {
    int64_t start[SIDE_COUNT];
    int64_t lines[SIDE_COUNT];
    size_t offset; /* of its @@ line in the patch */
};

struct file_version {
    char *path; /* in git's bytes; NULL if the file is not on this side */
    struct object_id blob;
    uint32_t mode; /* git's, such as 0100644 */
};

struct changed_file {
    char *path; /* UTF-8: the head's, or the base's if deleted */
    struct file_version version[SIDE_COUNT];
    enum patch_kind kind;
    char *heading; /* one line: the path, and what happened to the file */
    char *patch;   /* unified hunks in UTF-8 */
    size_t patch_length;
    LIST_OF(struct hunk) hunks;
    size_t added;
    size_t deleted;
    bool is_lfs_pointer;
    struct digest patch_id; /* of the heading, and each hunk with its place but no line number */
};

struct change {
    struct changed_file *items; /* in the order of their paths */
    size_t count;
};

MUST_CHECK int change_list(struct change *out, const struct repository *repository,
                           struct error *err);
/* The change from one of the source's earlier commits, which is the base in `out`, to today's
 * `side`, which is the head in `out`. ENOENT if that commit is not to be had. */
MUST_CHECK int change_list_since(struct change *out, const struct repository *repository,
                                 const char *commit, enum side side, struct error *err);
/* Appends a version's bytes; a submodule is one line. ENOENT if the file is not on that side, and
 * EFBIG if `out` has no room. */
MUST_CHECK int change_read_version(const struct changed_file *file, enum side side,
                                   const struct repository *repository, struct buf *out,
                                   struct error *err);
MUST_CHECK int change_load_patch(struct changed_file *file, const struct repository *repository,
                                 struct error *err);
/* By its path, or its path before a rename. NULL if the change leaves that file alone. */
struct changed_file *change_find(const struct change *change, const char *path);
/* Whether the lines lie within one hunk, where a comment can stand. */
bool change_covers(const struct changed_file *file, enum side side, int64_t first, int64_t last);
void change_free(struct change *change);
