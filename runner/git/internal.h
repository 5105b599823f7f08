/* The repository as the files of this folder see it. */
#pragma once

#include "runner/git/library.h"
#include "runner/git/repository.h"

struct repository {
    char *path;
    char *identity;
    git_repository *git;
    git_odb *objects;
    git_oid commit[TREE_COUNT];
    struct object_id commit_id[TREE_COUNT];
    git_tree *tree[TREE_COUNT]; /* the two sides have passed tree_check */
    bool has_submodules;
};

/* Appends a blob. One that `out` has no room for is EFBIG, and is not loaded. */
MUST_CHECK int repository_read_blob(const struct repository *repository, const git_oid *oid,
                                    struct buf *out, struct error *err);
