/* Sockets on a machine where every address is local. */
#pragma once

#include "base/error.h"

/* Brings `lo` up and routes everything to it. */
MUST_CHECK int loopback_configure(struct error *err);
/* These return a non-blocking socket, or -1. `address` is an IPv6 literal; IPv4 is accepted too. */
int loopback_listen(const char *address, uint16_t port, struct error *err);
int loopback_bind_resolver(struct error *err);
