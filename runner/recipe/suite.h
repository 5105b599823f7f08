/* The test files that the default branch has, and which of them a plan leaves out. */
#pragma once

#include "runner/workbench/plan_trial.h"

struct suite_file {
    char *path;
    struct strings titles; /* of the tests that it defines; never empty */
    char *start;           /* of its text, where the imports are */
};

/* All zeros is none. */
struct suite {
    struct suite_file *items;
    size_t count;
};

/* `paths` are those of the default branch. */
MUST_CHECK int suite_read(struct suite *out, const struct repository *repository,
                          const struct strings *paths, struct error *err);
/* Adds the file, if it defines a test. */
void suite_add(struct suite *suite, const char *path, const char *text);
int64_t suite_test_count(const struct suite *suite);
/* Adds the files whose tests were not seen to run in the checks' runs on the head, and returns
 * about how many tests did run. `recipe` is the text of the one in use. */
int64_t suite_find_left_out(struct strings *out, const struct suite *suite,
                            const struct checks *checks, const char *recipe);
/* Whether a test that runs is near the source file, and none of those `left_out` is nearer. */
bool suite_reaches(const struct suite *suite, const struct strings *left_out, const char *path);
void suite_free(struct suite *suite);
#define cleanup_suite CLEANUP(suite_free)

/* Whether the file is a copy of another project's, an example, or a test's data. */
bool path_is_foreign(const char *path);
/* Whether the file is in the check's `paths`, or else in its `dir`. */
bool check_is_about(const struct check_setting *check, const char *path);
