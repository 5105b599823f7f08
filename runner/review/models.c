#include "runner/review/models.h"

#include "base/log.h"
#include "base/text.h"

#include <math.h>

/* The default `budget.tokens` is high, because `budget.usd` normally limits a run. That cannot
 * limit a model without a price, so such a model gets a lower default. */
enum { CONTEXT_WITHOUT_MODEL = 200000, UNPRICED_TOKENS_DEFAULT = 4000000 };

int models_choose(struct review *review, struct error *err)
{
    const struct review_job *job = review->job;
    const struct strings *asked = &job->options->models;
    if (strings_contain(asked, MODEL_NONE))
        return asked->count == 1
                   ? 0
                   : error_set(err, 0, "the model `none` cannot be combined with others");
    if (asked->count > JURY_MAX)
        return error_set(err, 0, "%zu models are given, and the limit is %d", asked->count,
                         JURY_MAX);
    if (asked->count == 0 && model_default_name())
        strings_add(&review->model_names, model_default_name());
    list_each (name, asked) {
        if (model_prefix_of(*name, err) < 0)
            return -1;
        if (!strings_contain(&review->model_names, *name) &&
            (!job->key_optional || model_is_reachable(*name)))
            strings_add(&review->model_names, *name);
    }
    if (review->model_names.count == 0 && !job->key_optional && !job->options->preview)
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
};

static int narrow_limits(struct common_limits *limits, const struct review *review,
                         const char *name, struct error *err)
{
    struct model_facts facts;
    if (model_describe(&facts, name, settings_model(&review->project.settings, name), err) < 0)
        return -1;
    limits->room = SMALLER(limits->room, facts.context - facts.max_output);
    limits->lacks_price |= isnan(facts.price.input);
    return 0;
}

/* Lends the fallback's name, or NULL if this run has no use for one. */
static const char *choose_fallback(const struct review *review)
{
    const char *name = review->job->options->fallback_model;
    if (!name || review->model_names.count == 0 ||
        (review->job->key_optional && !model_is_reachable(name)))
        return NULL;
    if (!strings_contain(&review->model_names, name))
        return name;
    log_warning("%s reviews the change anyway, so it is not used as the fallback", name);
    return NULL;
}

static int open_each(struct review *review, const char *fallback, struct error *err)
{
    const struct settings *settings = &review->project.settings;
    for (size_t i = 0; i < review->model_names.count; i++) {
        const char *name = review->model_names.items[i];
        if (model_open(&review->models[i], name, settings_model(settings, name), err) < 0)
            return -1;
        if (fallback || review->model_names.count > 1)
            model_set_has_substitute(review->models[i]);
    }
    if (!fallback)
        return 0;
    return fallback_open(&review->fallback, fallback, settings_model(settings, fallback), err);
}

int models_open(struct review *review, struct error *err)
{
    const struct review_options *options = review->job->options;
    const char *fallback = choose_fallback(review);
    struct common_limits limits = {.room = review->model_names.count ? INT64_MAX
                                                                     : CONTEXT_WITHOUT_MODEL};
    list_each (name, &review->model_names)
        if (narrow_limits(&limits, review, *name, err) < 0)
            return error_mark(err, ERROR_USAGE);
    if ((fallback && narrow_limits(&limits, review, fallback, err) < 0) ||
        (!options->preview && open_each(review, fallback, err) < 0))
        return error_mark(err, ERROR_USAGE);

    struct budget_setting caps = review->project.settings.budget;
    if (limits.lacks_price && !settings_written(&review->project.settings, "budget.tokens"))
        caps.tokens = SMALLER(caps.tokens, UNPRICED_TOKENS_DEFAULT);
    int64_t shards = options->shard && !review->job->question ? options->shard_count : 1;
    review->limits = plan_limits_for(limits.room, shards);
    review->budget = budget_new(&caps, shards, review->started_ms);
    return 0;
}
