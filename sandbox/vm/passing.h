/* Descriptors over a Unix stream socket. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"

/* Sends a copy of `fd` with a short message, for which the socket must have room. */
MUST_CHECK int passing_send(int socket, const void *bytes, size_t length, int fd,
                            struct error *err);
/* Reads one byte. If a descriptor came with it, gives the caller that; if not, appends the byte to
 * `otherwise`. The end of the stream is EPIPE. */
MUST_CHECK int passing_receive(int *fd, struct buf *otherwise, int socket, struct deadline deadline,
                               struct error *err);
