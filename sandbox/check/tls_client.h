/* An HTTPS client that takes a guest's place at the gate. The guest's agent has no TLS library, and
 * an image need not have one. */
#pragma once

#include "sandbox/gate/gate.h"

/* Sends `request` to `host` and appends the reply. It trusts only the CA that guests are given. */
MUST_CHECK int tls_client_ask(struct buf *reply, struct gate *gate, const char *host, int port,
                              const char *request, struct error *err);
