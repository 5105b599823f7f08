/* Which changed files should be read together. No I/O. */
#pragma once

#include "runner/git/change.h"

struct related_file {
    size_t index; /* into the change */
    size_t bytes;
    size_t group; /* equal for files that belong together */
};

/* Reorders the files so that each group is in one run, and groups of nearby folders follow each
 * other. A group has at most `limit` bytes, unless it is a single file. */
void related_sort(struct related_file *files, size_t count, const struct change *change,
                  size_t limit);
