/* The private part of struct model: where its requests go, and what its conversations have learned
 * about the server. */
#pragma once

#include "runner/model/failure.h"
#include "runner/model/provider.h"

#include <pthread.h>

/* A reply with less room than this is not worth asking for. */
#define USEFUL_OUTPUT_MIN INT64_C(1024)

struct model {
    struct model_facts facts;
    char *name;
    const char *id; /* without the prefix */
    struct access access;
    json_t *params; /* or NULL */
    bool has_substitute;
    int64_t cache_lifetime_ms; /* as the protocol's */

    pthread_mutex_t lock;
    struct dialect dialect;
    int failures_in_a_row;
    char *out_of_service; /* why no request is sent any more, or NULL */
};

struct dialect model_dialect(struct model *model);
/* Changes the model's dialect to avoid this failure, which a request in the dialect `used` met.
 * Returns false if no change would help. */
bool model_adapt(struct model *model, const struct dialect *used, enum failure_kind kind);
/* Fails once the service has been given up on, so that a large review does not try it again in each
 * of its conversations. */
MUST_CHECK int model_check_service(struct model *model, struct error *err);
void model_note_success(struct model *model);
void model_note_failure(struct model *model, enum failure_kind kind, const char *message);
