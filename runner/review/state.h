/* What the stages of one review share. Only the thread that called review_run writes to it. */
#pragma once

#include "runner/config/operator.h"
#include "runner/finding/reconcile.h"
#include "runner/model/model.h"
#include "runner/review/briefing_context.h"
#include "runner/review/fallback.h"
#include "runner/review/plan.h"
#include "runner/review/reverts.h"
#include "runner/review/review.h"
#include "runner/workbench/proof.h"

enum { JURY_MAX = 8 };

struct review {
    const struct review_job *job;
    struct report *report;
    int64_t started_ms;
    struct operator_files operator_files;
    struct project project; /* `report->files` is in the order of its change */
    bool open_failed;
    struct error open_error;
    char *intent;  /* the author's title and description */
    char fence[9]; /* random, so that untrusted text cannot close its own tags */

    struct strings model_names; /* empty if only the checks run */
    struct model *models[JURY_MAX];
    struct fallback fallback;
    struct budget *budget;
    struct plan_limits limits;
    struct plan plan; /* this shard's batches */

    struct checks checks;
    struct prover prover; /* its `sides` is NULL until the project is started */
    struct briefing_context context;
    struct reverts reverts;
    struct finding_list earlier; /* with their lines moved to this head */
    struct recheck *rechecks;    /* one for each of `earlier`, until they have been judged */
};

/* Logs a stage, and tells the caller of review_run. */
PRINTF_LIKE(2, 3) void review_progress(const struct review *review, const char *format, ...);
