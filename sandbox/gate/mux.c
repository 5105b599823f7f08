#include "sandbox/gate/mux.h"

#include "base/io.h"
#include "base/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define STACK_SIZE (512 * KIB)
#define STALE_BYTES_MAX (32 * MIB) /* before the mark */
#define GATHER_MAX (256 * KIB)

struct mux {
    int fd;
    struct mark mark;
    struct mux_handler handler;
    pthread_mutex_t send_lock;
    pthread_mutex_t lock; /* for what follows, and the shared part of each stream */
    size_t references;
    size_t stream_count;
    struct stream *streams[MUX_STREAMS_MAX];
};

struct stream {
    struct mux *mux;
    uint32_t id;
    int wake_fd;
    size_t open_length;
    unsigned char open[FRAME_OPEN_MAX];

    /* Shared with the reader. */
    struct buf inbox;
    size_t credit;
    bool ended;
    bool gone;
    bool watched; /* its thread has looked since it was last woken */

    struct buf outbox;
    size_t uncredited;
    int64_t patience_ms;
    bool aborted;
};

static bool start_thread(void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(&thread, &attributes, work, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static void release(struct mux *mux)
{
    pthread_mutex_lock(&mux->lock);
    bool last = --mux->references == 0;
    pthread_mutex_unlock(&mux->lock);
    if (!last)
        return;
    struct mux_handler handler = mux->handler;
    close(mux->fd);
    free(mux);
    handler.on_end(handler.context);
}

/* Blocks while the VM does not read, which holds up only that VM, and only until mux_close. */
static bool send_parts(struct mux *mux, const void *head, size_t head_length, const void *body,
                       size_t body_length)
{
    struct iovec parts[] = {{(void *)head, head_length}, {(void *)body, body_length}};
    LOCK_SCOPE(&mux->send_lock);
    while (parts[0].iov_len + parts[1].iov_len) {
        ssize_t sent =
            sendmsg(mux->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        for (size_t i = 0; i < COUNT_OF(parts) && sent > 0; i++) {
            size_t used = SMALLER((size_t)sent, parts[i].iov_len);
            parts[i] = (struct iovec){(char *)parts[i].iov_base + used, parts[i].iov_len - used};
            sent -= (ssize_t)used;
        }
    }
    return true;
}

static bool send_frame(struct mux *mux, struct frame frame, const void *payload)
{
    unsigned char header[FRAME_HEADER_SIZE];
    frame_pack(header, frame);
    return send_parts(mux, header, sizeof header, payload ? payload : "", payload ? frame.size : 0);
}

static struct stream **find(struct mux *mux, uint32_t id)
{
    for (size_t i = 0; i < mux->stream_count; i++)
        if (mux->streams[i]->id == id)
            return &mux->streams[i];
    return NULL;
}

static void close_stream(struct stream *stream)
{
    struct mux *mux = stream->mux;
    bool whole = stream_flush(stream) && !stream->aborted;
    pthread_mutex_lock(&mux->lock);
    struct stream **slot = find(mux, stream->id);
    *slot = mux->streams[--mux->stream_count];
    pthread_mutex_unlock(&mux->lock);
    send_frame(mux, (struct frame){stream->id, whole ? FRAME_CLOSE : FRAME_RESET, 0}, NULL);
    fd_close(&stream->wake_fd);
    buf_free(&stream->inbox);
    buf_free(&stream->outbox);
    free(stream);
    release(mux);
}

static void *run_stream(void *argument)
{
    struct stream *stream = argument;
    const struct mux_handler *handler = &stream->mux->handler;
    handler->serve(handler->context, stream, (const char *)stream->open + 2,
                   stream->open_length - 2, stream->open[0] << 8 | stream->open[1]);
    close_stream(stream);
    return NULL;
}

static struct stream *add_stream(struct mux *mux, struct frame frame, const void *payload)
{
    LOCK_SCOPE(&mux->lock);
    if (mux->stream_count == MUX_STREAMS_MAX || find(mux, frame.stream))
        return NULL;
    struct stream *stream = xmalloc(sizeof *stream);
    *stream = (struct stream){
        .mux = mux,
        .id = frame.stream,
        .wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
        .open_length = frame.size,
        .inbox = {.max = WINDOW_UP},
        .credit = WINDOW_DOWN,
        .outbox = {.max = GATHER_MAX},
    };
    memcpy(stream->open, payload, frame.size);
    mux->streams[mux->stream_count++] = stream;
    mux->references++;
    return stream;
}

static bool open_stream(struct mux *mux, struct frame frame, const void *payload)
{
    struct stream *stream = add_stream(mux, frame, payload);
    if (stream && (stream->wake_fd < 0 || !start_thread(run_stream, stream))) {
        stream_abort(stream);
        close_stream(stream);
    }
    return stream != NULL;
}

static void wake(struct stream *stream)
{
    if (stream->watched)
        eventfd_write(stream->wake_fd, 1);
    stream->watched = false;
}

static bool apply(struct mux *mux, struct frame frame, const void *payload)
{
    LOCK_SCOPE(&mux->lock);
    struct stream **slot = find(mux, frame.stream);
    if (!slot) /* we closed it while the frame was on its way */
        return true;
    struct stream *stream = *slot;
    if (frame.kind == FRAME_DATA) {
        if (stream->ended || frame.size > WINDOW_UP - stream->inbox.length)
            return false;
        buf_add(&stream->inbox, payload, frame.size);
    } else if (frame.kind == FRAME_CREDIT) {
        if (frame.size > WINDOW_DOWN - stream->credit)
            return false;
        stream->credit += frame.size;
    } else {
        stream->ended = true;
        stream->gone |= frame.kind != FRAME_END;
    }
    wake(stream);
    return true;
}

/* True if the input ended, false if it broke a rule. */
static bool read_frames(struct mux *mux, FILE *input)
{
    struct mark recent = {0};
    for (size_t skipped = 0;; skipped++) {
        int byte = getc_unlocked(input);
        if (byte == EOF || skipped > STALE_BYTES_MAX)
            return byte == EOF;
        if (mark_found(&recent, &mux->mark, (unsigned char)byte))
            break;
    }
    send_parts(mux, &mux->mark, sizeof mux->mark, "", 0);

    unsigned char header[FRAME_HEADER_SIZE];
    cleanup_free char *payload = xmalloc(WINDOW_UP);
    while (fread(header, sizeof header, 1, input) == 1) {
        struct frame frame;
        if (!frame_unpack(&frame, header))
            return false;
        size_t length = frame.kind == FRAME_OPEN || frame.kind == FRAME_DATA ? frame.size : 0;
        if (length > WINDOW_UP)
            return false;
        if (fread(payload, 1, length, input) != length)
            break;
        if (!(frame.kind == FRAME_OPEN ? open_stream : apply)(mux, frame, payload))
            return false;
    }
    return true;
}

static ssize_t read_socket(void *mux, char *bytes, size_t length)
{
    return TEMP_FAILURE_RETRY(read(((struct mux *)mux)->fd, bytes, length));
}

static void *read_link(void *argument)
{
    struct mux *mux = argument;
    FILE *input = fopencookie(mux, "r", (cookie_io_functions_t){.read = read_socket});
    if (input && !read_frames(mux, input))
        mux->handler.on_violation(mux->handler.context);
    if (input)
        fclose(input);
    shutdown(mux->fd, SHUT_RDWR);
    pthread_mutex_lock(&mux->lock);
    for (size_t i = 0; i < mux->stream_count; i++) {
        mux->streams[i]->ended = mux->streams[i]->gone = true;
        wake(mux->streams[i]);
    }
    pthread_mutex_unlock(&mux->lock);
    release(mux);
    return NULL;
}

struct mux *mux_open(int fd, const struct mark *mark, const struct mux_handler *handler)
{
    struct mux *mux = xmalloc(sizeof *mux);
    *mux = (struct mux){
        .fd = fd,
        .mark = *mark,
        .handler = *handler,
        .send_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .references = 2,
    };
    fcntl(fd, F_SETFL, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){WINDOW_DOWN}, sizeof(int));
    if (!start_thread(read_link, mux)) {
        shutdown(fd, SHUT_RDWR);
        mux->references--;
    }
    return mux;
}

void mux_close(struct mux *mux)
{
    shutdown(mux->fd, SHUT_RDWR);
    release(mux);
}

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
        send_frame(stream->mux, (struct frame){stream->id, FRAME_CREDIT, stream->uncredited}, NULL);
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
        stream->aborted = gone || !(frame.size ? send_frame(stream->mux, frame, stream->outbox.data)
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
        send_frame(stream->mux, (struct frame){stream->id, FRAME_END, 0}, NULL);
}

void stream_abort(struct stream *stream)
{
    stream->aborted = true;
}
