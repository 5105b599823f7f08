/* A file's `coverage`: {"run": [LINE...], "not_run": [LINE...]}, in rising order, or NULL if it was
 * not measured. One from a report may hold anything. No I/O. */
#pragma once

#include "runner/report/report.h"

/* Whether an added line can be a statement. Some tools count every line of a block. */
bool line_may_be_code(const char *text, size_t length);
/* A line has run if it did in either. `more` may be NULL. */
void lines_run_merge(json_t **coverage, const json_t *more);
size_t lines_run_count(const json_t *coverage, bool has_run);
bool lines_run_lacks(const json_t *coverage, int64_t line);
/* A new string, such as "a.py:3-5, 9", with the first ranges of lines that did not run. */
NEVER_NULL char *lines_not_run_in_words(const char *path, const json_t *coverage,
                                        size_t ranges_max);
/* Whether changed lines were measured, and none of them ran. */
bool report_ran_no_line(const struct report *report);
/* Adds a sentence on the changed lines, and one on a fix whose new tests all pass without it. */
void report_test_remarks(struct strings *out, const struct report *report);
