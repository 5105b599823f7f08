/* One of a guest's connections, as bytes. Only the thread that serves it may call these. */
#pragma once

#include "base/deadline.h"

struct stream;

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
