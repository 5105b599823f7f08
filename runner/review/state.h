/* What the stages of one review have made so far. Only review.c changes it: a stage gets what it
 * reads as `const`, and the part that it makes as an argument of its own. */
#pragma once

#include "runner/review/briefing_context.h"
#include "runner/review/earlier.h"
#include "runner/review/models.h"
#include "runner/review/news.h"
#include "runner/workbench/preparation.h"

struct review {
    const struct review_job *job;
    int64_t started_ms;
    struct operator_files operator_files;
    struct project project;
    int result; /* of the stages so far */
    struct error error;
    bool has_begun;
    bool is_refused; /* the error is for the operator to fix */
    char *intent;    /* the author's title and description */
    char fence[9];   /* random, so that untrusted text cannot close its own tags */

    struct models models;
    struct batch_plan plan; /* this shard's batches */
    struct checks checks;
    atomic_bool checks_are_running;
    struct prover prover; /* its `sides` is NULL until the project is started */
    struct briefing_context context;
    struct earlier earlier;
    /* These are NULL until the project is started. Threads may change the first two. */
    struct preparation *preparation;
    struct news *news;
    struct testing *testing;
    struct recipe_task *recipe_task;
    struct jury *jury;
    struct opinions *opinions;
    struct usage recipe_usage;
    struct report report; /* its `files` are in the order of the project's change */
};

/* Logs a stage, and tells the job's listener. */
PRINTF_LIKE(2, 3) void review_progress(const struct review *review, const char *format, ...);
