/* Perl-style regular expressions, written by us and matched against untrusted bytes. PCRE2 runs
 * them without its JIT, and with a limit on the work and memory of each match. */
#pragma once

#include "base/memory.h"

/* A compiled pattern keeps its last match, so only one thread may use it. */
struct pattern;

/* A syntax error is a bug of ours, and ends the process. */
NEVER_NULL struct pattern *pattern_compile(const char *source);
/* Searches from the byte at `offset`. */
bool pattern_find(struct pattern *pattern, const char *text, size_t length, size_t offset);
bool pattern_has_groups(const struct pattern *pattern);
/* Lends a group of the last match until the next search, or "" if the group matched nothing. The
 * text that was searched must not have been freed. */
NEVER_NULL const char *pattern_group(struct pattern *pattern, size_t number);
/* Where to search for the match after the last one. */
size_t pattern_next_offset(const struct pattern *pattern);
/* Whether any search ended at a limit, and so may have missed a match. */
bool pattern_gave_up(const struct pattern *pattern);
/* A new string in which every match is replaced; `$1` is a group. */
NEVER_NULL char *pattern_replace(struct pattern *pattern, const char *text,
                                 const char *replacement);
void pattern_free(struct pattern *pattern);
DEFINE_CLEANUP(struct pattern, pattern_free)
#define cleanup_pattern CLEANUP(pattern_free_at)

/* For a pattern that is used once. */
bool pattern_occurs(const char *source, const char *text);
