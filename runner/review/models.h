/* A review's models, and the limits that follow from them. */
#pragma once

#include "runner/review/batch_plan.h"
#include "runner/review/fallback.h"
#include "runner/review/review.h"

enum { JURY_MAX = 8 };

/* All zeros is none. Threads may share the budget and the fallback. */
struct models {
    struct strings names; /* empty if only the checks run */
    struct model *items[JURY_MAX];
    struct fallback *fallback; /* or NULL */
    struct budget *budget;
    struct batch_limits limits;
};

/* Sets `names`, from the options and the keys that are there. */
MUST_CHECK int models_choose(struct models *models, const struct review_job *job,
                             struct error *err);
/* Fills in the rest. A preview opens no model. Any error is the operator's to put right. */
MUST_CHECK int models_open(struct models *models, const struct review_job *job,
                           const struct settings *settings, int64_t started_ms, struct error *err);
void models_close(struct models *models);
