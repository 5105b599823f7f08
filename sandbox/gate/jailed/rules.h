/* Decides which requests count as downloads from the host that the guest connected to, and which
 * headers are forwarded. */
#pragma once

#include "sandbox/gate/jailed/request.h"

/* Returns NULL and sets `*path` to the part of the target to ask for, or a REASON_ to refuse. */
const char *rules_judge(const struct guest_request *request, const struct host *host, int port,
                        bool tls, const char **path);
/* Returns the most bytes that the request's body can take in memory, judging by its headers. */
size_t rules_body_bound(const struct guest_request *request);

/* These say whether a header is forwarded up to the server, or down to the guest. `connection` is
 * the message's Connection header, or NULL. Neither passes Content-Length. */
bool rules_pass_up(const char *name, const char *connection);
bool rules_pass_down(const char *name, const char *connection);
/* This applies as well to a learned host. A login can stand in a header of any name, and would let
 * the guest act as a tenant of that host, so only the headers that a download needs pass. */
bool rules_pass_up_to_learned(const char *name);
/* These apply as well when the gate adds a credential. The guest may not ask for a range or an
 * encoding, which could hide the secret from the echo filter, nor send any header that a server may
 * route by. */
bool rules_pass_up_with_credential(const char *name);
bool rules_pass_down_with_credential(const char *name);
/* Whether it can be written as one header line. */
bool rules_header_is_clean(const char *name, const char *value);
/* Whether a comma-separated list, which may be NULL, holds the word in any letter case. */
bool rules_list_holds(const char *list, const char *word);
