/* The issues of the same repository that a pull request's text names. No I/O. */
#pragma once

#include "base/memory.h"

enum { LINKED_ISSUES_MAX = 3 };

struct issue_links {
    int64_t numbers[LINKED_ISSUES_MAX];
    size_t count;
};

/* Reads `#1`, `GH-1`, `OWNER/REPO#1` and URLs. Those after a word such as "fixes" come first, and
 * the pull request's `own` number is left out. */
struct issue_links issue_links_in(const char *text, const char *server_url, const char *repository,
                                  int64_t own);
