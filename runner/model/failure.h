/* What a service's error means, in whichever shape it came. */
#pragma once

#include "base/json.h"

enum failure_kind {
    FAILURE_TRANSIENT, /* the same request may work later */
    FAILURE_BUSY,      /* an overload or a rate limit, which will end */
    FAILURE_TOKEN,     /* the token was rejected, and a new one may work */
    FAILURE_REQUEST,   /* this request will never work */
    FAILURE_ACCOUNT,   /* no request will work */
    FAILURE_OVERFLOW,  /* the history does not fit the context */
    FAILURE_REFUSAL,
    FAILURE_VIOLATION, /* the service stopped the conversation, and forbids repeating it */
    /* For these, model_adapt changes the dialect and the request is sent again. */
    FAILURE_LIMIT_NAME,
    FAILURE_LIMIT_HIGH,
    FAILURE_STREAM_OPTIONS,
    FAILURE_ROLE_ORDER,
    FAILURE_CACHE_MARKER,
    FAILURE_ENCRYPTED_REASONING,
    FAILURE_EFFORT,
};

/* `status` is 200 for an error within a reply. `body` may be NULL, and then `raw` is quoted.
 * Describes the failure in `err`, without the values of `custom_headers`, which may be NULL. */
enum failure_kind failure_read(long status, const json_t *body, const char *raw,
                               const struct strings *custom_headers, struct error *err);
/* The wait that a message asks for, as in "Please try again in 1m2.5s", or -1. */
int64_t failure_wait_ms(const char *message);
