#include "runner/model/usage.h"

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
