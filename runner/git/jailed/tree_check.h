/* Refuses trees that git itself would not check out, before anything else walks them. */
#pragma once

#include "runner/git/library.h"

/* All paths together. A few objects can name far more than fits in memory. */
#define TREE_PATH_BYTES_MAX (256 * MIB)

enum { TREE_ENTRIES_MAX = 1000000, TREE_DEPTH_MAX = 256, TREE_NAME_MAX = 255 };

struct tree_facts {
    size_t entries;
    size_t path_bytes;
    size_t height;
    bool has_submodules;
};

/* Refuses the names `.`, `..` and `.git`, duplicate or unsorted entries, and trees past the limits,
 * counting a subtree as often as it appears. */
MUST_CHECK int tree_check(struct tree_facts *out, const git_tree *tree, struct error *err);
