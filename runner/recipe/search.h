/* The search for a recipe: whether one is worth paying for, the trial of each that a model offers,
 * and what is kept of it. runner/review/recipe_writer.c holds the conversation. */
#pragma once

#include "runner/recipe/suite.h"
#include "runner/recipe/tally.h"
#include "runner/workbench/preparation.h"
#include "runner/workbench/proof.h"

enum { RECIPE_TRIES_MAX = 12 };

/* Zero it, and set the first four. */
struct recipe_search {
    struct project *project;   /* of the default branch alone. Its plan changes with each try */
    const struct tally *first; /* of the plan that it was opened with */
    const char *model;
    bool is_in_review; /* so it has little time, and may be cancelled by the next push */

    /* For the tools, which work in the VM of the latest try. */
    struct prover prover;
    struct preparation *preparation;

    struct strings paths;
    struct suite suite;
    char *inputs;
    struct recipe best; /* at first, the saved one */
    int64_t best_score;
    bool is_best_good;
    bool is_best_new;
    int tries;
    struct plan_trial trial; /* of the project's plan, if `has_trial` */
    bool has_trial;
    int64_t trial_ms; /* how long that trial took */
};

/* Sets `*out` if the plan is not good, and no earlier search says that another would be in vain. It
 * starts no VM. */
MUST_CHECK int recipe_search_is_due(bool *out, struct recipe_search *search, struct error *err);
/* The project must have been started, and the caller must hold recipe_lock from here to the end.
 * Gives the caller the briefing, or NULL if another run has searched meanwhile. */
MUST_CHECK int recipe_search_begin(char **briefing, struct recipe_search *search, size_t files_max,
                                   struct error *err);
/* Runs and judges a recipe, and appends the result for the model. Stop the tools' boxes first. */
MUST_CHECK int recipe_search_try(struct buf *out, struct recipe_search *search, const char *text,
                                 struct error *err);

struct search_ending {
    const char *remark;  /* the model's last words, or NULL */
    const char *problem; /* why it did not finish, or NULL */
    bool was_free;       /* no model answered, so nothing is remembered */
};

/* Saves what was found, or that nothing was. `ending` is NULL if there was no conversation. The
 * project is left with the best recipe, and if that is a new one, `trial` has its results. */
MUST_CHECK int recipe_search_end(struct recipe_search *search, const struct search_ending *ending,
                                 struct error *err);
void recipe_search_free(struct recipe_search *search);
#define cleanup_recipe_search CLEANUP(recipe_search_free)

/* If the tally is good, brings what is saved up to date. `trial` is of the whole project, or NULL.
 */
void recipe_confirm(struct project *project, const struct plan_trial *trial,
                    const struct tally *tally);
