#include "runner/review/models.h"

#include "base/log.h"

#include <math.h>

/* The default `budget.tokens` is high, because `budget.usd` normally limits a run. That cannot
 * limit a model without a price, so such a model gets a lower default. */
enum { CONTEXT_WITHOUT_MODEL = 200000, UNPRICED_TOKENS_DEFAULT = 4000000 };

/* For sizing batches. A large one takes more turns than the preview's typical conversation. */
enum { TURNS_ASSUMED = 15 };

int models_choose(struct models *models, const struct review_job *job, struct error *err)
{
    const struct strings *asked = &job->options->models;
    if (strings_contain(asked, MODEL_NONE))
        return asked->count == 1
                   ? 0
                   : error_set(err, 0, "the model `none` cannot be combined with others");
    if (asked->count > JURY_MAX)
        return error_set(err, 0, "%zu models are given, and the limit is %d", asked->count,
                         JURY_MAX);
    if (asked->count == 0 && model_default_name())
        strings_add(&models->names, model_default_name());
    list_each (name, asked) {
        if (model_prefix_of(*name, err) < 0)
            return -1;
        if (!job->key_optional || model_is_reachable(*name))
            strings_add_once(&models->names, *name);
    }
    if (models->names.count == 0 && !job->key_optional && !job->options->preview)
        return error_set(
            err, 0,
            "there is no model: set ANTHROPIC_API_KEY or OPENAI_API_KEY (signing in without a key "
            "needs `id-token: write`), or name one with --model (`--model none` runs only the "
            "checks)");
    return 0;
}

/* What the least capable of the models allows. They share one plan and one budget. */
struct common_limits {
    int64_t room; /* for input, in tokens */
    bool lacks_price;
    double usd_per_token; /* of a briefing, through all the models' conversations about it */
};

static int narrow_limits(struct common_limits *limits, const struct settings *settings,
                         const char *name, bool is_fallback, struct error *err)
{
    struct model_facts facts;
    if (model_describe(&facts, name, settings, err) < 0)
        return -1;
    limits->room = SMALLER(limits->room, facts.context - facts.max_output);
    /* Past that, every request costs more. */
    if (facts.long_above)
        limits->room = SMALLER(limits->room, facts.long_above);
    limits->lacks_price |= isnan(facts.price.input);
    /* The budget reserves each request as if none of it were cached, so a second write counts. */
    double written = model_cost(&facts, &(struct token_count){1, 0, 1, 0});
    double read = model_cost(&facts, &(struct token_count){1, 1, 0, 0});
    if (!is_fallback)
        limits->usd_per_token += fmax(2 * written + TURNS_ASSUMED * read, 0);
    return 0;
}

/* Lends the fallback's name, or NULL if this run has no use for one. */
static const char *choose_fallback(const struct models *models, const struct review_job *job)
{
    const char *name = job->options->fallback_model;
    if (!name || models->names.count == 0 || (job->key_optional && !model_is_reachable(name)))
        return NULL;
    if (!strings_contain(&models->names, name))
        return name;
    log_warning("%s reviews the change anyway, so it is not used as the fallback", name);
    return NULL;
}

static int open_each(struct models *models, const struct settings *settings, const char *fallback,
                     struct error *err)
{
    for (size_t i = 0; i < models->names.count; i++) {
        const char *name = models->names.items[i];
        if (model_open(&models->items[i], name, settings, err) < 0)
            return -1;
        if (fallback || models->names.count > 1)
            model_set_has_substitute(models->items[i]);
    }
    if (!fallback)
        return 0;
    return fallback_open(&models->fallback, fallback, settings, err);
}

/* The largest briefing for which the budget pays, with a third left for all else. */
static int64_t affordable_tokens(const struct common_limits *limits,
                                 const struct budget_setting *caps, size_t jury_size)
{
    double tokens = (double)caps->tokens / TURNS_ASSUMED / (double)LARGER(jury_size, 1);
    if (limits->usd_per_token > 0)
        tokens = fmin(tokens, caps->usd / limits->usd_per_token);
    return (int64_t)(fmin(tokens, INT32_MAX) * 2 / 3);
}

int models_open(struct models *models, const struct review_job *job,
                const struct settings *settings, int64_t started_ms, struct error *err)
{
    const struct review_options *options = job->options;
    const char *fallback = choose_fallback(models, job);
    struct common_limits limits = {.room = models->names.count ? INT64_MAX : CONTEXT_WITHOUT_MODEL};
    list_each (name, &models->names)
        if (narrow_limits(&limits, settings, *name, false, err) < 0)
            return error_mark(err, ERROR_USAGE);
    if ((fallback && narrow_limits(&limits, settings, fallback, true, err) < 0) ||
        (!options->preview && open_each(models, settings, fallback, err) < 0))
        return error_mark(err, ERROR_USAGE);

    struct budget_setting caps = settings->budget;
    if (limits.lacks_price && !settings_written(settings, "budget.tokens"))
        caps.tokens = SMALLER(caps.tokens, UNPRICED_TOKENS_DEFAULT);
    int64_t shards = options->shard && !job->question ? options->shard_count : 1;
    models->limits = batch_limits_for(
        limits.room, affordable_tokens(&limits, &caps, models->names.count) / shards, shards);
    models->budget = budget_new(&caps, shards, started_ms);
    return 0;
}

void models_close(struct models *models)
{
    budget_free_at(&models->budget);
    for (size_t i = 0; i < JURY_MAX && models->items[i]; i++)
        model_close(models->items[i]);
    fallback_close_at(&models->fallback);
    strings_free(&models->names);
}
