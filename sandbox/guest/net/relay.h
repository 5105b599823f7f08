/* Carries accepted connections over the egress stream (sandbox/wire/frame.h). It never blocks. */
#pragma once

#include "base/buf.h"
#include "sandbox/wire/frame.h"

#include <poll.h>

enum { RELAY_STREAMS_MAX = 512, RELAY_WATCHED_MAX = RELAY_STREAMS_MAX + 1 };

struct relay;

NEVER_NULL struct relay *relay_new(void);
/* Drops every connection, and starts again on `egress_fd`, which must be non-blocking. */
void relay_reset(struct relay *relay, int egress_fd, const struct mark *mark);
/* While this is false, new connections should wait in their listener's queue. */
bool relay_has_room(const struct relay *relay);
/* Takes over `fd`, which was dialled as `host` and `port`. */
void relay_add(struct relay *relay, int fd, const char *host, size_t host_length, uint16_t port);

/* Fills `fds` and returns their count. `*timeout_ms` is for poll(2). */
size_t relay_watch(struct relay *relay, struct pollfd fds[RELAY_WATCHED_MAX], int *timeout_ms);
/* Acts on what poll(2) made of them. No relay_reset or relay_add may come in between. */
void relay_work(struct relay *relay, const struct pollfd *fds, size_t count);
