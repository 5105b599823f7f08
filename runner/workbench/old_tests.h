/* Runs the base's version of the tests against the head's code. What then fails is behaviour that
 * the author changed, knowingly or not, or a failure that the change hides. */
#pragma once

#include "runner/workbench/checks.h"

struct changed_files {
    const struct changed_file **items;
    size_t count;
};

/* Gives a box of the other side the file as it is on `side`, which may lack it. */
MUST_CHECK int changed_file_put(struct box *box, const struct changed_file *file, enum side side,
                                const struct source *source, struct error *err);
/* Undoes the change to `files`, builds again, and runs the check, if it needs that version. Its
 * other runs must have been made. If the build fails, that is the result. An error leaves the
 * missing tests unexplained, which is a caveat. */
void old_tests_run(struct planned_check *check, enum old_version version,
                   const struct changed_files *files, const struct test_edits *edits,
                   struct sides *sides, const struct source *source);
