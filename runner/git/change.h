/* What a change does to each file, from the merge base to the head, with renames.
 * Patches are made from decoded content, so neither an encoding nor an attribute hides one. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "runner/git/attributes.h"

#define CHANGED_FILE_MAX (8 * MIB)
/* The limit for such a file once it is decoded to text. */
#define FILE_TEXT_MAX (DECODED_GROWTH * CHANGED_FILE_MAX)
#define PATCH_MAX (8 * CHANGED_FILE_MAX)
#define CHANGED_PATHS_BYTES_MAX (32 * MIB)
/* A submodule's content, as in git's diffs. */
#define SUBMODULE_LINE "Subproject commit %s\n"
/* Part of the placeholder that stands for long encoded data. */
#define SHORTENED_MARK " more characters of encoded data"

enum { CHANGED_FILES_MAX = 100000 };

enum patch_kind {
    PATCH_NOT_LOADED,
    PATCH_TEXT,
    PATCH_BINARY,
    PATCH_TURNED_BINARY, /* text before the change */
    PATCH_TOO_LARGE,
    PATCH_LISTED, /* a lock file's patch, left empty because a list of packages stands in for it */
};

enum content_flag {
    CONTENT_BINARY = 1,
    CONTENT_TOO_LARGE = 2,
    CONTENT_BOM = 4,        /* it starts with a byte order mark, which the text leaves out */
    CONTENT_CONVERTED = 8,  /* from its declared encoding */
    CONTENT_ESCAPED = 16,   /* NUL and invalid bytes are shown as escapes */
    CONTENT_NOTEBOOK = 32,  /* only its cells' code is shown */
    CONTENT_SHORTENED = 64, /* placeholders stand for long encoded data */
    CONTENT_LFS_POINTER = 128,
    CONTENT_UTF16_MARK = 256, /* binary, although it starts as UTF-16 text does */
    CONTENT_FLAGS_ALL = 511,
    /* With any of these a line of the text is not the file's line, so it cannot be replaced. */
    CONTENT_REWRITTEN = CONTENT_ESCAPED | CONTENT_NOTEBOOK | CONTENT_SHORTENED,
};

/* How a version's bytes became text. */
struct content_facts {
    char encoding[ENCODING_NAME_MAX + 1]; /* as declared for its path, or empty */
    unsigned flags;
};

struct hunk {
    int64_t start[SIDE_COUNT];
    int64_t lines[SIDE_COUNT];
    size_t offset; /* of its @@ line in the patch */
};

struct file_version {
    char *path; /* in git's bytes; NULL if the file is not on this side */
    struct object_id blob;
    uint32_t mode;              /* git's, such as 0100644 */
    struct content_facts facts; /* once the patch is loaded, unless both sides are one blob */
};

struct changed_file {
    char *path; /* UTF-8: the head's, or the base's if deleted */
    struct file_version version[SIDE_COUNT];
    char *merged_path;     /* NULL, unless the target has edited or renamed it too */
    bool is_inside_listed; /* a submodule whose own changed files are in the change too */
    enum patch_kind kind;
    char *problem; /* NULL, or why it is PATCH_TOO_LARGE although its size is within the limit */
    char *heading; /* one line: the path, and what happened to the file */
    char *patch;   /* unified hunks in UTF-8 */
    size_t patch_length;
    LIST_OF(struct hunk) hunks;
    size_t added;
    size_t deleted;
    struct digest patch_id; /* of the heading, and each hunk with its place but no line number */
};

struct change {
    struct changed_file *items; /* in the order of their paths */
    size_t count;
    json_t *by_old_path; /* the index of each file whose path on the base is not its `path` */
    /* Both are NULL unless the merge is what runs. */
    struct change *incoming; /* from the diff's head to the merge: what the target brings in */
    struct change *tested;   /* from the target to the merge; NULL also if that is this very list */
};

/* What changed inside a fetched submodule is listed too, below the submodule's path. */
MUST_CHECK int change_list(struct change *out, const struct repository *repository,
                           struct error *err);
/* The change between the two sides that run. */
const struct change *change_as_tested(const struct change *change);
/* Lists the change from one of the source's earlier commits, which is the base in `out`, to today's
 * `side`, which is the head in `out`. ENOENT if that commit could not be fetched. */
MUST_CHECK int change_list_since(struct change *out, const struct repository *repository,
                                 const char *commit, enum side side, struct error *err);
/* The same, between any two of the source's earlier commits and today's. */
MUST_CHECK int change_list_between(struct change *out, const struct repository *repository,
                                   const char *base, const char *head, struct error *err);
/* Appends a version's text as its patch shows it. ENOENT if the file is not on that side, and EFBIG
 * if it is too large. `out` should have room for FILE_TEXT_MAX. */
MUST_CHECK int change_read_text(const struct changed_file *file, enum side side,
                                const struct repository *repository, struct buf *out,
                                struct error *err);
/* A patch that takes too much time or memory is no error, but PATCH_TOO_LARGE. */
MUST_CHECK int change_load_patch(struct changed_file *file, const struct repository *repository,
                                 struct error *err);
/* By its path, or its path before a rename. NULL if the change leaves that file alone, or is NULL.
 */
struct changed_file *change_find(const struct change *change, const char *path);
/* Whether both have the same paths, contents and modes. */
bool changed_files_equal(const struct changed_file *a, const struct changed_file *b);
/* Whether the lines lie within one hunk, where a comment can stand. */
bool change_covers(const struct changed_file *file, enum side side, int64_t first, int64_t last);
void change_free(struct change *change);
