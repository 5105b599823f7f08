/* Makes the HTTP requests of a glovebox-git that fetches.
 *
 * That program speaks git's protocol, but has no socket and no token. It chooses only the body of a
 * request to one repository's upload-pack, so git obeys the same proxy, CA and time rules as REST.
 */
#pragma once

#include "runner/git/internal.h"
#include "runner/net/http.h"

#define FETCH_BYTES_MAX (8192 * MIB)

struct transport {
    char *url; /* follows a redirect within its origin */
    const char *token;
    const struct strings *private_hosts; /* as in struct http_request */
    struct deadline deadline;
    size_t bytes_left;
    struct http_client *client;
    int spool_fds[2];  /* the list of refs, and the last other reply */
    int worker_fds[2]; /* the same, read-only */
    bool has_refs;     /* they are asked for once, so that all steps of a fetch agree */
    bool asked_by_id;
    bool is_public; /* the server has answered from a public address, and was sent no login */
    bool failed;    /* the last HTTP request failed; `failure` says more than libgit2 will */
    struct error failure;
};

/* Borrows `token`, which may be NULL. */
MUST_CHECK int transport_open(struct transport **out, const struct repository *repository,
                              const char *url, const char *token, struct error *err);
void transport_close(struct transport *transport);
DEFINE_CLEANUP(struct transport, transport_close)

/* Starts a worker that may write to `store`. It opens the store only at its first request. */
MUST_CHECK int transport_start_worker(struct worker **out, const struct transport *transport,
                                      const struct store *store, struct error *err);
/* Sends the request to `call->worker`, which it starts if that is NULL. The caller stops it. */
MUST_CHECK int transport_send(struct transport *transport, const struct store *store,
                              struct call *call, enum message_type type, struct error *err);
/* Asks the server for its refs now, without waiting for a worker to want them. */
MUST_CHECK int transport_list_refs(struct transport *transport, struct error *err);
/* As call_next_item, and serves the worker's HTTP requests meanwhile. */
MUST_CHECK int transport_next_item(struct transport *transport, struct call *call,
                                   struct error *err);
/* Frees such a call and stops its worker. */
void transport_call_end(struct call *call);
#define cleanup_transport_call CLEANUP(transport_call_end)

/* For a request's `private_hosts`: NULL on the repository's own server, which the operator chose.
 */
const struct strings *transport_private_hosts(const struct repository *repository, const char *url);
/* Adds the header by which git's servers take a token. */
void transport_authorize(struct strings *headers, const char *token);
