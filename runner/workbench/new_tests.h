/* Runs the change's new tests on the base's code. The base's VM gets the head's tests, rather than
 * the other way round, as a stale build product then makes a test fail, and never pass. */
#pragma once

#include "runner/workbench/old_tests.h"

/* The change, as far as it is tests. All zeros is nothing. */
struct new_tests {
    struct changed_files files;        /* the base gets their version on the head */
    struct changed_files with_modules; /* Rust source, of which it gets only the test module */
    bool changes_code;                 /* something else is changed too, and it is not prose */
};

/* Call it for each changed file, which it borrows. */
void new_tests_add_file(struct new_tests *tests, const struct changed_file *file, bool is_test,
                        const struct source *source);
/* Adds those of `names` that pass on the head and on the base. A failure to run them is logged. */
void new_tests_run(struct strings *passing, const struct strings *names,
                   const struct new_tests *tests, const struct planned_check *check,
                   struct sides *sides, const struct source *source);
void new_tests_free(struct new_tests *tests);

/* A new string: `base` with the test modules of `head` in the place of its own. */
NEVER_NULL char *rust_with_tests_of(const char *base, const char *head);
/* Whether a title and description, or the commits' messages, say that a fault is fixed. */
bool intent_claims_fix(const char *intent);
