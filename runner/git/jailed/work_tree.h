/* The checked-out files of a tree as entries of a drive, with their objects and git's index. */
#pragma once

#include "runner/git/jailed/objects.h"

struct fetched_submodule {
    const char *path; /* in the drive */
    git_oid commit;
};

/* What the files have that their tree does not say, such as a submodule's or an LFS pointer's
 * content. */
struct work_tree_extras {
    LIST_OF(struct fetched_submodule) submodules;
    const char *lfs_folder; /* or NULL */
    int32_t mtime;          /* that the drive gives its files */
};

struct work_tree {
    struct object_writer *writer;
    const char *top;        /* its folder in the drive */
    const char *index_path; /* a file that we may write. If it exists, it is the index of `lower` */
    const git_tree *lower;  /* NULL, or what the drive underneath has, which is not sent again */
    const struct work_tree_extras *extras;
};

/* Sends the files of a checked tree, and writes the index. */
MUST_CHECK int work_tree_send(const struct work_tree *work_tree, const git_tree *tree,
                              struct error *err);
/* Sends the rest of `.git` but for HEAD and refs: the index, and settings with no remote or hook.
 */
MUST_CHECK int work_tree_send_git_folder(const struct work_tree *work_tree, struct error *err);
MUST_CHECK int work_tree_send_git_file(const struct work_tree *work_tree, const char *name,
                                       const char *text, struct error *err);
