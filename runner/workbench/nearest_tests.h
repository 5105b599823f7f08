/* Finds the test files that are most likely to notice a change to some files. */
#pragma once

#include "runner/config/settings.h"
#include "runner/results/narrowing.h"
#include "runner/workbench/source.h"

/* From the nearest to the farthest. */
enum nearness { NEAR_ITSELF, NEAR_NAMED_AFTER, NEAR_IMPORTS, NEAR_BESIDE, NEAR_NOT };

/* `text` is the start of the test file. */
enum nearness nearness_of(const char *test_path, const char *text, const char *changed_path);

/* Finds how the check can be narrowed, by its script and the head's package.json. */
void check_narrowing(struct narrowing *out, const struct check_setting *check,
                     const struct source *source);
/* A new string: the check's folder with a final slash, or "" for the root. */
NEVER_NULL char *folder_of_check(const struct check_setting *check);
/* Lends the part of `path` below the check's folder, or NULL if it lies elsewhere. */
const char *path_within_check(const struct check_setting *check, const char *path);

/* The head's test files that a check can be narrowed to. All zeros is none. */
struct test_files {
    const struct check_setting *check;
    const struct source *source;
    struct strings paths; /* from the check's folder */
};

/* Borrows the check and the source. If the tree cannot be listed, there are none. */
void test_files_list(struct test_files *out, const struct check_setting *check,
                     const struct narrowing *narrowing, const struct source *source);
/* Adds the nearest to `changed_path`, or with NULL to the whole change. It adds at most a quarter
 * of the files, as a longer run would save little. */
void test_files_nearest(struct strings *out, const struct test_files *files,
                        const char *changed_path);
void test_files_free(struct test_files *files);
