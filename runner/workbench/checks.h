/* Runs the project's own checks on both sides at once, and once more where a failure could be
 * chance. runner/report/comparison.h compares the runs, and reruns.h beside it says when a run of
 * only some tests is enough. */
#pragma once

#include "runner/report/comparison.h"
#include "runner/workbench/check_attempts.h"
#include "runner/workbench/nearest_tests.h"

struct planned_check {
    const struct check_setting *setting;
    struct check_runs runs;
};

/* The checks that concern a change. All zeros is none. */
struct checks {
    struct planned_check *items;
    size_t count;
};

/* Borrows the plan. */
void checks_select(struct checks *out, const struct project_plan *plan,
                   const struct change *change);
/* Whether the check's `paths` take in this file. */
bool check_concerns(const struct check_setting *check, const struct changed_file *file);
/* A new string: its name, or else its command. */
NEVER_NULL char *check_name(const struct check_setting *check);
/* Takes a narrowed script or NULL, and gives it a first line that says so in the ledger. */
char *label_narrowed_script(char *script, const char *which);
/* Makes all runs but those of the old tests. */
MUST_CHECK int checks_run_one(struct planned_check *check, struct sides *sides,
                              const struct source *source, const struct test_edits *edits,
                              struct error *err);
/* Whether a new failure of any of them could be told from its result on the head. */
bool checks_can_get_worse(const struct checks *checks);

struct tried_fix {
    struct box *box; /* of the head, with the suggestion applied */
    const struct source *source;
    const char *path; /* of the file that it edits */
};

/* Runs each check that can get worse; of a long one, the nearest tests are enough if they all pass.
 * If one does worse than on the head, `*problem` becomes a new string with a clause that says so.
 */
MUST_CHECK int checks_judge_fix(const struct checks *checks, struct sides *sides,
                                const struct tried_fix *fix, char **problem, struct error *err);

struct check_files {
    const struct check_setting *check;
    const struct narrowing *narrowing;
    const struct strings *paths; /* from the check's folder */
    const char *step;            /* for the ledger */
    const char *which;           /* for the ledger too, such as "those in the edited files" */
};

/* Runs only these test files of the check in a box of the head, if its tool can. */
MUST_CHECK int check_run_files(struct check_attempt *out, const struct check_files *files,
                               struct sides *sides, struct box *box, struct error *err);
void checks_free(struct checks *checks);
