/* The difference between two versions of a lock file, from the readers in locks/. No I/O. */
#pragma once

#include "runner/project/detect/locks.h"

enum { LOCK_DEPENDENCIES_MAX = 10000 };

void locks_compare(struct lock_change *out, enum lock_format format,
                   const struct buf contents[SIDE_COUNT]);
