/* One HTTP client for GitHub and the models, with the proxy and CA of base/proxy_env.h.
 * It follows no redirect and retries nothing: those rules belong to each API. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"

/* Call once, before any thread starts. */
MUST_CHECK int http_setup(struct error *err);

/* Keeps connections open between requests. It belongs to one thread at a time. */
struct http_client;

NEVER_NULL struct http_client *http_client_new(void);
void http_client_free(struct http_client *client);
DEFINE_CLEANUP(struct http_client, http_client_free)

struct http_request {
    const char *method;
    const char *url;
    struct strings headers; /* "Name: value" */
    const char *body;       /* or NULL */
    size_t body_length;
    size_t response_max;
    struct deadline deadline;
    int64_t idle_ms; /* the longest silence; 0 leaves it to the deadline */
    /* If set, the server's address must pass the gate's rules (sandbox/policy/address.h), with
     * these entries as `network.private`. It is for a URL that the operator did not choose. */
    const struct strings *private_hosts;
    /* If set, this receives a 2xx body as it arrives, and the response's `body` stays empty. It
     * returns 0 for more, 1 to end the transfer as a success, or -1 to fail it. */
    int (*on_body)(void *context, const char *bytes, size_t length, struct error *err);
    void *context;
};

struct http_response {
    long status;
    struct strings headers;
    struct buf body;
    char *redirect_url;       /* the Location header as an absolute URL, or NULL */
    bool from_public_address; /* never through a proxy, which hides the address */
};

/* Succeeds if a response arrives, whatever its status. It fails with ETIMEDOUT, ECANCELED, EFBIG
 * (past `response_max`) or ERROR_USAGE (a bad URL, header or certificate, which no retry can help).
 * An address that `private_hosts` does not permit is EACCES.
 * Other failures have the code 0. */
MUST_CHECK int http_send(struct http_client *client, const struct http_request *request,
                         struct http_response *out, struct error *err);
/* Lends the value of the first header of that name, or NULL. */
const char *http_header(const struct http_response *response, const char *name);
/* What `retry-after-ms` or `retry-after` (seconds or a date) asks for, or -1. */
int64_t http_retry_after_ms(const struct http_response *response);
void http_response_free(struct http_response *response);
#define cleanup_http_response CLEANUP(http_response_free)

struct url_parts {
    char *scheme;
    char *host; /* an IPv6 address is in brackets */
    char *port;
    char *path;
    char *query; /* or NULL */
};

/* Fills a zeroed struct, which must be freed after a failure too. */
MUST_CHECK bool url_split(struct url_parts *out, const char *url);
void url_parts_free(struct url_parts *parts);

/* Whether both have one scheme, host and port. */
bool http_same_origin(const char *url, const char *other);
/* Whether the network cannot read a request to this URL: it uses TLS, or stays on this machine. */
bool http_is_confidential(const char *url);
/* A new string: the URL without its user and password. The password, or a user that has none, is
 * registered with secret_add. */
NEVER_NULL char *http_url_without_login(const char *url);
