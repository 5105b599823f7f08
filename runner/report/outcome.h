/* What a report amounts to. This is the only place that decides it: every format, the action's
 * outputs, the exit code and the state for the next run only read an outcome. No I/O.
 *
 * It is derived from the whole report each time, so a report from a file cannot claim more than its
 * own files, checks and findings support. */
#pragma once

#include "runner/common/exit_code.h"
#include "runner/report/policy.h"

enum verdict {
    VERDICT_INCONCLUSIVE, /* nothing was found, but not all was seen */
    VERDICT_FINDINGS,     /* a finding is open, or the change broke a check */
    VERDICT_CLEAN,        /* the only one that gets a green tick */
};
extern const char *const verdict_names[];

enum { REMEMBERED_FILES_MAX = 4096 };

struct outcome {
    const struct report *report; /* borrowed */
    enum report_status status;
    char *reason; /* NULL if the status is complete */
    struct strings caveats;
    enum verdict verdict;
    /* Why the required check fails, as clauses in our own words. An exit code other than 0 has one
     * too. But a job may pass with a skipped or partial review, or the author's own dismissal. */
    struct strings blocks;
    size_t open_findings;
    size_t broken_checks;
    bool is_only_read;        /* it is clean, and no check vouches for any of it */
    enum exit_code exit_code; /* by the `review.fail_on...` settings in the report */
    bool may_remember;        /* later runs may skip the files that this one reviewed */
};

struct outcome outcome_of(const struct report *report);
void outcome_free(struct outcome *outcome);
#define cleanup_outcome CLEANUP(outcome_free)

/* A new string: all of `blocks` as one clause. */
NEVER_NULL char *outcome_blocks_in_words(const struct outcome *outcome);

/* Whether the file was left out for a reason that makes the review partial. */
bool file_is_gap(const struct file_coverage *file);
/* Adds the caveats that follow from the report's files, checks and ledger. */
void caveats_derive(struct strings *out, const struct report *report);
/* Adds the patch ids that the next run may treat as reviewed. `known` are the ids that earlier runs
 * passed on to this one. */
void outcome_remembered(struct strings *out, const struct outcome *outcome,
                        const struct strings *known);
