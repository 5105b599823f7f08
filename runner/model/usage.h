/* What a run spent on models. */
#pragma once

#include "base/record.h"

struct model_usage {
    char *model;
    int64_t requests;
    int64_t input_tokens; /* cached ones included */
    int64_t cached_tokens;
    int64_t output_tokens;
    double cost_usd; /* NAN if the price is unknown */
};

struct usage {
    int64_t input_tokens;
    int64_t cached_tokens;
    int64_t output_tokens;
    double cost_usd; /* NAN if any price is unknown */
    LIST_OF(struct model_usage) models;
};

extern const struct record_type usage_type;

/* Adds to the totals, and to each model's own. */
void usage_add(struct usage *usage, const struct usage *more);
