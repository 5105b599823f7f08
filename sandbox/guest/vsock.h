/* The two streams under Firecracker, where the runner connects to us. A snapshot breaks the
 * connections but keeps the listeners, so each restored VM is connected anew. */
#pragma once

#include "sandbox/guest/agent.h"

MUST_CHECK int vsock_listen(struct error *err);
/* Returns once a request can be read. Until then each new connection replaces the agent's stream,
 * and a new control stream is told that the agent is ready. */
void vsock_await_request(struct agent *agent);
