/* A tree's files, found by name and read within a budget. */
#pragma once

#include "base/deadline.h"
#include "runner/detect/detect.h"

struct tree_files {
    const struct detect_tree *tree;
    LIST_OF(const char *) paths; /* sorted */
    size_t bytes_left;
    struct deadline deadline; /* after it, no file is found */
};

void tree_files_open(struct tree_files *out, const struct detect_tree *tree);
void tree_files_close(struct tree_files *files);

/* Adds the first `max` files below `dir` ("" is the root) that match, as paths from `dir`. `*`
 * stays within a folder, and one `**` stands for any folders. */
void tree_files_find(const struct tree_files *files, const char *dir, const char *glob, size_t max,
                     struct strings *out);
/* A new UTF-8 string with LF line ends, or NULL. */
char *tree_files_read(struct tree_files *files, const char *dir, const char *name);
