/* The tool loop: one task for one model, until it calls the tool that ends it. */
#pragma once

#include "runner/model/model.h"
#include "runner/review/tools/report_finding.h"

enum dialogue_role { ROLE_REVIEW, ROLE_OPINION, ROLE_ANSWER };

struct dialogue {
    enum dialogue_role role;
    const char *name; /* in the log and the ledger */
    struct model *model;
    struct budget *budget;
    struct workbench *workbench;
    const char *briefing;
    struct claims *claims; /* for a review */
};

enum dialogue_ending { DIALOGUE_FAILED, DIALOGUE_OVER_BUDGET, DIALOGUE_FINISHED };

struct dialogue_outcome {
    enum dialogue_ending ending;
    json_t *result; /* when finished: the arguments of `finish` or `verdict` */
    char *reason;   /* otherwise */
};

/* The bytes of a role's system prompt and tools, which every request carries. */
size_t dialogue_overhead(enum dialogue_role role);
void dialogue_run(const struct dialogue *dialogue, struct dialogue_outcome *out);
void dialogue_outcome_free(struct dialogue_outcome *outcome);
