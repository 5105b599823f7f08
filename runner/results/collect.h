/* How the readers of this folder fill a struct test_results. */
#pragma once

#include "runner/results/results.h"

/* Copies the texts, repaired and within their limits. `output` may be NULL. */
void results_add(struct test_results *results, const char *name, enum test_status status,
                 bool stands_for_others, const char *output);
/* Keeps the first reason, except that one with `cut_short` replaces one without. */
PRINTF_LIKE(3, 4)
void results_mark_incomplete(struct test_results *results, bool cut_short, const char *format, ...);
/* Makes the names stable and unique, and sorts by them. Call it after the last results_add. */
void results_finish(struct test_results *results);
