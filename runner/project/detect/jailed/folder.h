/* A folder of the tree, whose files are found by name and read within a budget. Results live
 * as those of values.h do. A file that cannot be used counts as empty, and is listed for the user.
 */
#pragma once

#include "runner/project/detect/detection.h"
#include "runner/project/detect/jailed/formats.h"
#include "runner/project/detect/jailed/values.h"

enum { FOUND_MAX = 1000, SEARCHED_MAX = 200 };

struct tree_files {
    const struct detect_tree *source;
    LIST_OF(const char *) paths; /* sorted */
    json_t *texts;               /* by path, those that were read */
    json_t *documents;
    size_t bytes_left;
    struct strings *unreadable; /* borrowed; see struct detection */
};

struct folder {
    struct tree_files *files;
    const char *dir; /* "" is the root */
};

/* The caller frees `paths.items`. */
void tree_files_open(struct tree_files *out, const struct detect_tree *source,
                     struct strings *unreadable);

/* A path from the folder, as a path from the root; NULL if it is NULL or leaves the repository. */
const char *folder_path(struct folder folder, const char *relative);
/* The folder of a file that is given from this one. */
struct folder folder_of(struct folder folder, const char *file);
/* The way up to the root: ".", "..", "../.." and so on. */
const char *folder_up(struct folder folder);
/* This folder or the nearest above it that has a match for `globs`; else the root. */
struct folder folder_nearest(struct folder folder, const char *globs);

/* The first FOUND_MAX files that match, as paths from the folder. Spaces separate the globs. `*`
 * stays within a folder, and one `**` stands for any folders. */
NEVER_NULL struct strings *folder_find(struct folder folder, const char *globs);
bool folder_has(struct folder folder, const char *globs);

/* A file as UTF-8 with LF line ends, or NULL. `name` is no glob, and may be NULL. */
const char *folder_read(struct folder folder, const char *name);
const json_t *folder_parse(struct folder folder, const char *name, enum format format);
/* match_all over the first SEARCHED_MAX files that match `globs`, without repeats. */
NEVER_NULL struct strings *folder_search(struct folder folder, const char *globs,
                                         const char *pattern);
/* The first such match, or NULL. */
const char *folder_match(struct folder folder, const char *globs, const char *pattern);
