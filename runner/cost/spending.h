/* What many reports spent, with each run counted once. No I/O.
 *
 * One run can arrive several times: a file is named twice or was copied, `publish --report` wrote
 * it again, or a folder holds shards beside the report that merges them. So a merged report is
 * taken apart into its shards, and a run is identified by its change, start, duration and usage. */
#pragma once

#include "runner/report/report.h"

struct spending_run {
    char *month;      /* YYYY-MM in UTC, or NULL if the report does not say */
    char *repository; /* in lower case, as GitHub ignores case; NULL for a local review */
    struct usage usage;
};

/* All zeros is nothing. */
struct spending {
    LIST_OF(struct spending_run) runs;
    int64_t repeats;      /* runs that were left out, as they had been counted */
    int64_t undated_runs; /* paid runs with no start time, which cannot be told apart for sure */
    json_t *known;        /* a key for each run */
};

/* Fails, and adds nothing, if the report has a figure that no run can have. */
MUST_CHECK int spending_add(struct spending *spending, const struct report *report,
                            struct error *err);
void spending_free(struct spending *spending);
