/* Turns a check's script into one that runs only some of its tests. No I/O.
 *
 * A narrowed script may run more tests than were asked for, or fewer, or none: the project's own
 * configuration has a say. So its exit code means nothing, and only the tests that it names are
 * evidence (runner/report/reruns.h). */
#pragma once

#include "base/json.h"
#include "runner/results/results.h"

/* Of different tests or files in one command. */
enum { NARROWED_WORDS_MAX = 100 };

/* All zeros is a check that cannot be narrowed. */
struct narrowing {
    const struct test_tool *tool;
    char *script; /* to which the tool's arguments can be appended */
};

/* Finds the tool that the script's last command plainly is. `package_scripts` is the `scripts` of
 * the package.json beside it, for a command such as `npm test`, or NULL. */
void narrowing_find(struct narrowing *out, const char *script, const json_t *package_scripts);
/* A new script that runs these tests, or NULL if one of them cannot be asked for. */
char *narrow_to_tests(const struct narrowing *narrowing, const struct strings *names);
/* The same for test files, whose paths are from the check's folder. */
char *narrow_to_files(const struct narrowing *narrowing, const struct strings *paths);
/* Adds those of `paths` that narrow_to_files can ask for. */
void narrowing_test_files(struct strings *out, const struct narrowing *narrowing,
                          const struct strings *paths);
/* Adds the names of the tests in those files that pass in `whole`. False if a file has none. */
bool narrowing_passes_in(struct strings *out, const struct narrowing *narrowing,
                         const struct strings *paths, const struct test_results *whole);
void narrowing_free(struct narrowing *narrowing);
#define cleanup_narrowing CLEANUP(narrowing_free)
