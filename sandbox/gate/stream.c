#include "sandbox/gate/stream.h"

#include "base/task.h"
#include "sandbox/gate/shared.h"

#include <string.h>
#include <sys/eventfd.h>

struct stream_state stream_state(struct stream *stream)
{
    LOCK_SCOPE(&stream->mux->lock);
    eventfd_t ignored;
    if (!stream->watched)
        eventfd_read(stream->wake_fd, &ignored);
    stream->watched = true;
    return (struct stream_state){
        .readable = stream->inbox.length,
        .writable = stream->credit - SMALLER(stream->credit, stream->outbox.length),
        .ended = stream->ended,
        .gone = stream->gone,
    };
}

int stream_wake_fd(const struct stream *stream)
{
    return stream->wake_fd;
}

static bool await_change(const struct stream *stream, struct deadline deadline)
{
    struct pollfd change = {.fd = stream->wake_fd, .events = POLLIN};
    return !deadline_passed(deadline) && poll(&change, 1, (int)deadline_left_ms(deadline)) != 0;
}

size_t stream_peek(struct stream *stream, size_t offset, void *bytes, size_t length,
                   struct deadline deadline)
{
    for (struct stream_state state; (state = stream_state(stream)).readable <= offset;) {
        if (state.ended ||
            (stream->outbox.length ? !stream_flush(stream) : !await_change(stream, deadline)))
            return 0;
    }
    LOCK_SCOPE(&stream->mux->lock);
    length = SMALLER(length, stream->inbox.length - offset);
    memcpy(bytes, stream->inbox.data + offset, length);
    return length;
}

void stream_skip(struct stream *stream, size_t length)
{
    pthread_mutex_lock(&stream->mux->lock);
    buf_consume(&stream->inbox, length);
    pthread_mutex_unlock(&stream->mux->lock);
    stream->uncredited += length;
    if (stream->uncredited >= WINDOW_UP / 2) {
        mux_send(stream->mux, (struct frame){stream->id, FRAME_CREDIT, stream->uncredited}, NULL);
        stream->uncredited = 0;
    }
}

size_t stream_read(struct stream *stream, void *bytes, size_t length, struct deadline deadline)
{
    size_t got = stream_peek(stream, 0, bytes, length, deadline);
    stream_skip(stream, got);
    return got;
}

void stream_set_patience(struct stream *stream, int64_t patience_ms)
{
    stream->patience_ms = patience_ms;
}

static size_t take_credit(struct stream *stream, size_t wanted)
{
    LOCK_SCOPE(&stream->mux->lock);
    size_t taken = SMALLER(wanted, stream->credit);
    stream->credit -= taken;
    return taken;
}

bool stream_flush(struct stream *stream)
{
    struct deadline deadline = deadline_in(stream->patience_ms);
    while (stream->outbox.length && !stream->aborted) {
        bool gone = stream_state(stream).gone;
        struct frame frame = {stream->id, FRAME_DATA, take_credit(stream, stream->outbox.length)};
        stream->aborted = gone || !(frame.size ? mux_send(stream->mux, frame, stream->outbox.data)
                                               : await_change(stream, deadline));
        buf_consume(&stream->outbox, frame.size);
    }
    return !stream->aborted;
}

bool stream_write(struct stream *stream, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length && !stream->aborted;) {
        size_t part = SMALLER(length - done, GATHER_MAX - stream->outbox.length);
        buf_add(&stream->outbox, (const char *)bytes + done, part);
        done += part;
        if (stream->outbox.length == GATHER_MAX)
            stream_flush(stream);
    }
    return !stream->aborted;
}

void stream_end(struct stream *stream)
{
    if (stream_flush(stream))
        mux_send(stream->mux, (struct frame){stream->id, FRAME_END, 0}, NULL);
}

void stream_abort(struct stream *stream)
{
    stream->aborted = true;
}
