/* What is known of a model without asking it: catalog.json, with the settings laid over it. */
#pragma once

#include "runner/config/settings.h"

/* For estimates. Code and JSON have about this many bytes in a token, and prose has more. */
enum { BYTES_PER_TOKEN = 3 };

struct model_facts {
    const char *name;          /* with its prefix */
    int64_t context;           /* tokens */
    int64_t max_output;        /* tokens asked for in each request */
    int64_t output_ceiling;    /* the most that may be asked for */
    int64_t assumed_output;    /* tokens of an average reply, for estimates */
    const char *effort;        /* as the service calls it, or NULL to send none */
    const char *thinking;      /* with an effort, Anthropic's `thinking.type`; or NULL */
    struct price price;        /* all NAN if unknown */
    int64_t long_above;        /* unless 0, a request with more input tokens... */
    double long_factor;        /* ...costs this many times as much for its input... */
    double long_output_factor; /* ...and for its output */
};

struct token_count {
    int64_t input; /* includes the next two */
    int64_t cache_read;
    int64_t cache_write;
    int64_t output;
};

/* Looks up `PREFIX/NAME`, with no need of a key. `settings` may be NULL; `name` is borrowed. */
MUST_CHECK int model_describe(struct model_facts *out, const char *name,
                              const struct settings *settings, struct error *err);
/* The dollars for one request, or NAN. */
double model_cost(const struct model_facts *model, const struct token_count *tokens);
/* Lends the default model for one of model_prefixes, or NULL. */
const char *catalog_default(const char *prefix);
