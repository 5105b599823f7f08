/* The gate's end of one egress stream (frame.h). A thread reads the frames, and each connection in
 * them gets a thread of its own. Every byte is hostile: a broken rule ends the VM's network. */
#pragma once

#include "base/deadline.h"
#include "sandbox/gate/frame.h"

#include <sys/types.h>

struct mux;
struct stream;

struct mux_handler {
    /* Runs on the stream's thread, which closes the stream afterwards. */
    void (*serve)(void *context, struct stream *stream, const char *host, size_t host_length,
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

/* What follows is for the stream's own thread. */

struct stream_state {
    size_t readable;
    size_t writable;
    bool ended; /* no more will arrive than is readable */
    bool gone;  /* and nothing can be written */
};

/* Looks without waiting. Afterwards stream_wake_fd becomes readable at any change. */
struct stream_state stream_state(struct stream *stream);
int stream_wake_fd(const struct stream *stream);

/* Copies up to `length` bytes from `offset` on, waiting for the first, and leaves them unread.
 * Returns their count: 0 at the end of the stream or the deadline. Flushes before it waits. */
size_t stream_peek(struct stream *stream, size_t offset, void *bytes, size_t length,
                   struct deadline deadline);
void stream_skip(struct stream *stream, size_t length);
size_t stream_read(struct stream *stream, void *bytes, size_t length, struct deadline deadline);

/* Writes are gathered. These fail if the guest is gone, or takes nothing for `patience_ms`. */
void stream_set_patience(struct stream *stream, int64_t patience_ms);
bool stream_write(struct stream *stream, const void *bytes, size_t length);
bool stream_flush(struct stream *stream);
/* Says that no more will be written. */
void stream_end(struct stream *stream);
/* Makes the close a reset, so that what was written cannot pass for complete. */
void stream_abort(struct stream *stream);
