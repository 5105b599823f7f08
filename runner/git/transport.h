/* Carries libgit2's smart protocol over our own HTTP client.
 *
 * libgit2's client has no time-out before 1.7, cannot be cancelled while it waits, and has proxy,
 * CA and redirect rules that vary by version. This way git obeys the same ones as REST. */
#pragma once

#include "runner/git/library.h"
#include "runner/net/http.h"

struct transport {
    char *url; /* follows a redirect within its origin */
    const char *token;
    const char *spool_folder;
    struct deadline deadline;
    struct http_client *client;
    bool failed; /* then `failure` says more than libgit2 will */
    struct error failure;
};

/* Makes a remote that is given these callbacks use `transport`. */
void transport_install(git_remote_callbacks *callbacks, struct transport *transport);
