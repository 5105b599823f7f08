/* Opaque TLS to a host in the `tunnel` list. */
#pragma once

#include "sandbox/gate/jailed/upstream.h"

/* Carries the connection to its end, or closes one whose ClientHello is bad. If the server is
 * refused or out of reach, it returns why and leaves the stream unread, so that it can be told. */
struct serve_error tunnel_serve(const struct connection *connection);
