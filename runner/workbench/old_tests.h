/* Runs the base's version of the tests that a change edits or deletes against the head's code. What
 * then fails is behaviour that the author changed, knowingly or not. */
#pragma once

#include "runner/workbench/checks.h"

/* `files` are changed files that the base has. The checks must have run. Appends, for the model,
 * what fails with the old tests, passes on the base and is no failure of the head's own tests. */
MUST_CHECK int old_tests_run(struct buf *out, const struct changed_file *const *files, size_t count,
                             const struct checks *checks, struct workbench *workbench,
                             const struct source *source, struct error *err);
