/* Measures which lines of the changed files a run of a check executes. measure/measure.sh has each
 * ecosystem's way. No failure here is an error: it ends up in the measure. */
#pragma once

#include "runner/project/sides.h"
#include "runner/report/attempt.h"
#include "runner/workbench/source.h"

/* What to measure in one check, and how. */
struct measuring {
    struct sides *sides;
    const struct check_setting *check;
    const struct method *method; /* NULL if the check writes its own reports */
    struct strings paths;        /* as they are on the head that runs */
};

/* False if there is nothing to measure. */
bool measuring_plan(struct measuring *out, struct sides *sides, const struct check_setting *check);
/* Prepares a box of the head, and lends the commands that must precede the check, or NULL. */
const char *measuring_start(const struct measuring *measuring, struct box *box, bool is_separate);
/* Fills a zeroed `out`, after the check has run in the box. */
void measuring_finish(struct measure *out, const struct measuring *measuring, struct box *box);
void measuring_free(struct measuring *measuring);
#define cleanup_measuring CLEANUP(measuring_free)

/* Whether the file is code of the program itself, of which the change may add a line. */
bool file_ought_to_run(const struct changed_file *file);
/* Gives the caller the `coverage` (report/lines_run.h) of a file of the diff, or NULL. */
json_t *measure_changed_lines(const struct measure *measure, const struct source *source,
                              const struct changed_file *file);
