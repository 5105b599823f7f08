/* The small file that Git LFS commits in the place of a large one. */
#pragma once

#include "runner/git/lfs.h"

enum { LFS_POINTER_MAX = 1023 };

bool lfs_pointer_parse(struct lfs_pointer *out, const char *bytes, size_t length);
