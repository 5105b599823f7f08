/* What the stages of one review have made so far. Only review.c changes it: a stage gets what it
 * reads as `const`, and the part that it makes as an argument of its own. */
#pragma once

#include "runner/review/briefing_context.h"
#include "runner/review/earlier.h"
#include "runner/review/models.h"

struct review {
    const struct review_job *job;
    int64_t started_ms;
    struct operator_files operator_files;
    struct project project;
    bool open_failed;
    struct error open_error;
    char *intent;  /* the author's title and description */
    char fence[9]; /* random, so that untrusted text cannot close its own tags */

    struct models models;
    struct plan plan; /* this shard's batches */
    struct checks checks;
    struct prover prover; /* its `sides` is NULL until the project is started */
    struct briefing_context context;
    struct earlier earlier;
    struct report report; /* its `files` are in the order of the project's change */
};

/* Logs a stage, and tells the job's listener. */
PRINTF_LIKE(2, 3) void review_progress(const struct review *review, const char *format, ...);
