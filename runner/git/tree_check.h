/* Refuses trees that git itself would not check out, before anything else walks them. */
#pragma once

#include "runner/git/library.h"

enum { TREE_ENTRIES_MAX = 1000000, TREE_DEPTH_MAX = 256, TREE_NAME_MAX = 255 };

/* Refuses the names `.`, `..` and `.git`, duplicate or unsorted entries, and trees past the limits,
 * counting a subtree as often as it appears. */
MUST_CHECK int tree_check(git_tree *const *trees, size_t count, bool *has_submodules,
                          struct error *err);
