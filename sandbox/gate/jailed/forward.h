/* Repeats an allowed request to the real server, and streams the reply back. */
#pragma once

#include "sandbox/gate/jailed/request.h"
#include "sandbox/gate/jailed/upstream.h"

struct forwarded {
    struct serve_error error; /* if set, the client has been sent nothing and awaits an answer */
    bool guest_left;          /* it gave up on a request that is recorded, so nothing failed */
    bool keep_alive;
};

struct forwarded forward_request(struct upstream *upstream, struct client *client,
                                 const struct guest_request *request, const char *path);
