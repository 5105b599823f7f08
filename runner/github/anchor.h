/* Which lines can take a comment. GitHub's own patch decides, as its diff may differ from ours. */
#pragma once

#include "runner/finding/finding.h"

struct anchor {
    int64_t start_line;
    int64_t line;
};

/* Finds the most of the finding's lines that lie in one hunk; on the base, deleted ones only.
 * `patch` is hunks with no file header. False if there is no such line. */
MUST_CHECK bool anchor_find(struct anchor *out, const char *patch, const struct finding *finding);
