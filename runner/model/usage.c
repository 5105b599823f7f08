#include "runner/model/usage.h"

#include "base/text.h"

static const struct field model_fields[] = {
    FIELD(struct model_usage, model, FIELD_TEXT, .required = true),
    FIELD(struct model_usage, requests, FIELD_INTEGER),
    FIELD(struct model_usage, input_tokens, FIELD_INTEGER),
    FIELD(struct model_usage, cached_tokens, FIELD_INTEGER),
    FIELD(struct model_usage, output_tokens, FIELD_INTEGER),
    FIELD(struct model_usage, cost_usd, FIELD_REAL),
};
static const struct record_type model_type = RECORD_TYPE(struct model_usage, model_fields);

static const struct field usage_fields[] = {
    FIELD(struct usage, input_tokens, FIELD_INTEGER),
    FIELD(struct usage, cached_tokens, FIELD_INTEGER),
    FIELD(struct usage, output_tokens, FIELD_INTEGER),
    FIELD(struct usage, cost_usd, FIELD_REAL),
    FIELD(struct usage, models, FIELD_LIST, .record = &model_type),
};
const struct record_type usage_type = RECORD_TYPE(struct usage, usage_fields);

static void add_model(struct usage *usage, const struct model_usage *more)
{
    struct model_usage *sum = NULL;
    list_each (known, &usage->models)
        if (text_equal(known->model, more->model))
            sum = known;
    if (!sum)
        (sum = list_add(&usage->models))->model = xstrdup(more->model);
    sum->requests += more->requests;
    sum->input_tokens += more->input_tokens;
    sum->cached_tokens += more->cached_tokens;
    sum->output_tokens += more->output_tokens;
    sum->cost_usd += more->cost_usd;
}

void usage_add(struct usage *usage, const struct usage *more)
{
    usage->input_tokens += more->input_tokens;
    usage->cached_tokens += more->cached_tokens;
    usage->output_tokens += more->output_tokens;
    usage->cost_usd += more->cost_usd;
    list_each (model, &more->models)
        add_model(usage, model);
}
