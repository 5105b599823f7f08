/* The tool loop: one task for one model, until it calls the tool that ends it. */
#pragma once

#include "runner/review/state.h"
#include "runner/review/tools/table.h"

struct dialogue {
    enum dialogue_role role;
    const char *name; /* in the log and the ledger */
    struct model *model;
    const char *briefing;
    struct claims *claims;     /* for a review or a reply */
    struct verdicts *verdicts; /* for a second opinion */
};

struct dialogue_outcome {
    enum dialogue_ending ending;
    json_t *result;            /* when finished: the arguments of `finish`, or the verdicts */
    char *reason;              /* otherwise */
    const char *model;         /* the name of the one that spoke last, which may be the fallback */
    struct session *set_aside; /* a review that finished before the checks did, or NULL */
};

/* The bytes of a role's system prompt and tools, which every request carries. */
size_t dialogue_overhead(enum dialogue_role role);
/* It adds to the review's budget, ledger, fallback and MCP servers' notes, which threads may
 * share. */
void dialogue_run(const struct review *review, const struct dialogue *dialogue,
                  struct dialogue_outcome *out);
/* The same for ROLE_RECIPE, which has nothing of a review. */
void dialogue_run_recipe(struct recipe_search *search, struct budget *budget,
                         const struct dialogue *dialogue, struct dialogue_outcome *out);
/* Whether it was set aside, and the checks have since given results that it must see. */
bool dialogue_needs_recall(const struct dialogue_outcome *outcome);
/* If so, it goes on, and `outcome` becomes that of its new end. Neither `outcome` nor the claims
 * may have moved since dialogue_run. */
void dialogue_recall(struct dialogue_outcome *outcome);
void dialogue_outcome_free(struct dialogue_outcome *outcome);
