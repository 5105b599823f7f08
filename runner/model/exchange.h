/* One request to a model and its reply, within the budget. */
#pragma once

#include "runner/model/history.h"
#include "runner/net/http.h"

struct exchange {
    struct model *model;
    struct budget *budget;
    struct http_client *client;
    struct history *history;
    const char *cache_key;
    int64_t max_output; /* the limit to ask for, if the server and the budget allow it */
    int64_t idle_ms;    /* the longest silence; 0 is the usual limit */

    /* The outcome. */
    struct completion completion;
    struct dialect dialect;
    enum failure_kind failure;
    int64_t retry_after_ms; /* or -1 */
};

/* Succeeds with a complete reply. ERROR_OVER_BUDGET is a cap and ECANCELED a cancellation; for any
 * other error, `failure` says what to do. The caller frees the completion either way. */
MUST_CHECK int exchange_run(struct exchange *exchange, struct error *err);
