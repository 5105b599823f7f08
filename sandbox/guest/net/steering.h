/* Brings the guest's outgoing TCP connections, to any address and port, to one listener. */
#pragma once

#include "base/error.h"

/* Returns that listener, non-blocking, or -1. getsockname on a connection from it gives what the
 * client dialled. It needs loopback_configure first, and the guest's root. */
int steering_listen(struct error *err);
