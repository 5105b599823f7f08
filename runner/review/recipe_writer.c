#include "runner/review/recipe_writer.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/recipe/project_files.h"
#include "runner/review/dialogue.h"

#include <math.h>

/* Dollars cannot limit a model that has no price. */
enum { UNPRICED_TOKENS = 2000000, CONTEXT_SHARE = 4 };

int recipe_check_models(const struct strings *asked, struct error *err)
{
    list_each (name, asked)
        if (!text_equal(*name, MODEL_NONE) && model_prefix_of(*name, err) < 0)
            return -1;
    return 0;
}

const char *recipe_model(const struct strings *asked)
{
    list_each (name, asked)
        if (!text_equal(*name, MODEL_NONE) && model_is_reachable(*name))
            return *name;
    return asked->count ? NULL : model_default_name();
}

/* The operator's limits are for the whole run, so in a review this gets what the review's own
 * budget leaves of them. */
static struct budget_setting caps_for(const struct recipe_search *search)
{
    const struct settings *settings = &search->project->settings;
    struct budget_setting caps = settings->budget;
    caps.usd = caps.prepare_usd;
    if (search->is_in_review)
        caps.usd = fmin(caps.usd, settings->limits.usd - settings->budget.usd);
    if (search->is_in_review && settings->limits.tokens)
        caps.tokens = SMALLER(caps.tokens, settings->limits.tokens - settings->budget.tokens);
    caps.minutes = (double)deadline_left_ms(search->project->deadline) / MINUTE_MS;
    return caps;
}

bool recipe_is_affordable(const struct recipe_search *search)
{
    struct budget_setting caps = caps_for(search);
    return caps.usd > 0 && caps.tokens > 0;
}

static int converse(struct recipe_search *search, struct model *model, const char *briefing,
                    struct usage *usage, struct error *err)
{
    struct budget_setting caps = caps_for(search);
    if (isnan(model_facts(model)->price.input))
        caps.tokens = SMALLER(caps.tokens, UNPRICED_TOKENS);
    CLEANUP(budget_free_at) struct budget *budget = budget_new(&caps, 1, clock_ms());
    search->project->checks_deadline = budget_deadline(budget);
    CLEANUP(dialogue_outcome_free) struct dialogue_outcome outcome = {0};
    log_info("the tests do not pass as they are set up, so %s writes a recipe", search->model);
    dialogue_run_recipe(search, budget,
                        &(struct dialogue){ROLE_RECIPE, "recipe", model, .briefing = briefing},
                        &outcome);
    struct usage spent = {0};
    budget_receipt(budget, &spent);
    usage_add(usage, &spent);
    bool was_free = spent.output_tokens == 0 && search->tries == 0;
    record_free(&usage_type, &spent);
    cleanup_free char *problem =
        outcome.reason ? text_replace(outcome.reason, "budget.usd", "budget.prepare_usd") : NULL;
    if (problem)
        log_warning("the model did not finish its recipe: %s", problem);
    return recipe_search_end(
        search, &(struct search_ending){json_text_at(outcome.result, "summary"), problem, was_free},
        err);
}

static int write_with(struct recipe_search *search, struct model *model, struct usage *usage,
                      struct error *err)
{
    struct project *project = search->project;
    const struct model_facts *facts = model_facts(model);
    size_t room = (size_t)(facts->context - facts->max_output) * BYTES_PER_TOKEN / CONTEXT_SHARE;
    cleanup_fd int lock = -1;
    cleanup_free char *briefing = NULL;
    if ((!project->sandbox && project_start(project, &(struct project_start){0}, err) < 0) ||
        recipe_lock(&lock, project->repository, &project->settings, project->deadline, err) < 0 ||
        recipe_search_begin(&briefing, search, SMALLER(room, PROJECT_FILES_MAX), err) < 0)
        return -1;
    return briefing ? converse(search, model, briefing, usage, err)
                    : recipe_search_end(search, NULL, err);
}

int recipe_write(struct recipe_search *search, struct usage *usage, struct error *err)
{
    bool is_due;
    if (recipe_search_is_due(&is_due, search, err) < 0)
        return -1;
    if (is_due && !search->model)
        log_info("with a model's key, Glovebox would have it work out what the tests lack");
    if (!is_due || !search->model || !recipe_is_affordable(search))
        return 0;
    struct model *model;
    if (model_open(&model, search->model, &search->project->settings, err) < 0)
        return error_mark(err, ERROR_USAGE);
    int result = write_with(search, model, usage, err);
    model_close(model);
    return result;
}
