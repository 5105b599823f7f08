/* What a service's error means, in whichever shape it came. */
#pragma once

#include "base/json.h"

enum failure_kind {
    FAILURE_PASSING,  /* the same request may work later */
    FAILURE_REQUEST,  /* this request never will */
    FAILURE_ACCOUNT,  /* no request will */
    FAILURE_OVERFLOW, /* the history does not fit the context */
    FAILURE_REFUSAL,
    /* These work once the request is changed. */
    FAILURE_LIMIT_NAME,
    FAILURE_LIMIT_HIGH,
    FAILURE_STREAM_OPTIONS,
};

/* `status` is 200 for an error within a reply. `body` may be NULL, and then `raw` is quoted.
 * Describes the failure in `err`. */
enum failure_kind failure_read(long status, const json_t *body, const char *raw, struct error *err);
