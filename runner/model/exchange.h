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

    /* The outcome. */
    struct completion completion;
    struct dialect dialect;
    enum failure_kind failure;
    int64_t retry_after_ms; /* or -1 */
};

/* Succeeds with a complete reply. ERROR_OVER_BUDGET is a cap and ECANCELED a cancellation; for any
 * other error, `failure` says what to do. The caller frees the completion either way. */
MUST_CHECK int exchange_run(struct exchange *exchange, struct error *err);
