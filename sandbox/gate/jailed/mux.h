/* The gate's end of one egress stream (wire/frame.h). A thread reads the frames, and each
 * connection in them gets a thread of its own. Every byte is hostile: a broken rule ends the VM's
 * network. */
#pragma once

#include "sandbox/gate/jailed/mux_stream.h"
#include "sandbox/wire/frame.h"

#include <sys/types.h>

struct mux;

struct mux_handler {
    /* Runs on the stream's thread, which closes the stream afterwards. */
    void (*serve)(void *context, struct mux_stream *stream, const char *host, size_t host_length,
                  int port);
    /* The guest broke the framing, or opened more streams than one VM can have. */
    void (*on_violation)(void *context);
    /* The last call, once the mux is closed and every stream has ended. */
    void (*on_end)(void *context);
    void *context;
};

/* Twice what a guest's relay opens, as a stream here outlives its connection there a little. */
enum { MUX_STREAMS_MAX = 1024 };

/* Takes over `fd`, a socket. */
NEVER_NULL struct mux *mux_open(int fd, const struct mark *mark, const struct mux_handler *handler);
/* Does not wait for the streams. */
void mux_close(struct mux *mux);
