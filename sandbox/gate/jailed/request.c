#include "sandbox/gate/jailed/request.h"

#include "base/io.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define FEED_SIZE (4 * KIB)
#define PARSER_MEMORY (3 * REQUEST_HEAD_MAX)

struct request_reader {
    struct client *client;
    struct MHD_Daemon *parser;
    int feed_fd;
    bool parser_closed;
    char *target; /* of the request whose headers are being parsed */
    size_t fed_since_request;
    /* One feed may hold several requests. The first is the one that is lent. */
    LIST_OF(struct guest_request *) queue;
    bool lent;
};

static void request_free(struct guest_request *request)
{
    list_each (header, &request->headers) {
        free(header->name);
        free(header->value);
    }
    free(request->headers.items);
    free(request->method);
    free(request->target);
    buf_free(&request->body);
    free(request);
}

const char *request_header(const struct guest_request *request, const char *name)
{
    list_each (header, &request->headers)
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    return NULL;
}

/* The one place where the library shows the target before decoding it. */
static void *on_target(void *argument, const char *target, struct MHD_Connection *connection)
{
    (void)connection;
    replace_text(&((struct request_reader *)argument)->target, xstrdup(target ? target : ""));
    return NULL;
}

static enum MHD_Result on_header(void *argument, enum MHD_ValueKind kind, const char *name,
                                 const char *value)
{
    (void)kind;
    struct guest_request *request = argument;
    struct header *header = list_add(&request->headers);
    *header = (struct header){xstrdup(name), xstrdup(value ? value : "")};
    request->head_size += strlen(header->name) + strlen(header->value) + strlen(": \r\n");
    return MHD_YES;
}

/* Called with the head, then with each piece of the body, then once more. */
static enum MHD_Result on_progress(void *argument, struct MHD_Connection *connection,
                                   const char *decoded_path, const char *method,
                                   const char *version, const char *piece, size_t *piece_size,
                                   void **state)
{
    (void)decoded_path;
    struct request_reader *reader = argument;
    struct guest_request *request = *state;
    if (!request) {
        *state = *list_add(&reader->queue) = request = xcalloc(1, sizeof *request);
        request->method = xstrdup(method);
        request->target = reader->target ? TAKE(reader->target) : xstrdup("");
        request->is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
        request->head_size =
            strlen(method) + strlen(request->target) + strlen("  HTTP/1.1\r\n\r\n");
        request->body.max = REQUEST_BODY_MAX;
        MHD_get_connection_values(connection, MHD_HEADER_KIND, on_header, request);
        return MHD_YES;
    }
    if (*piece_size) {
        buf_add(&request->body, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    request->complete = true;
    reader->fed_since_request = 0;
    struct MHD_Response *nothing = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_NO_CONTENT, nothing);
    MHD_destroy_response(nothing);
    return queued;
}

struct request_reader *request_reader_new(struct client *client)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) < 0)
        return NULL;
    struct request_reader *reader = xcalloc(1, sizeof *reader);
    reader->client = client;
    reader->feed_fd = pair[0];
    reader->parser =
        MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET | MHD_USE_EPOLL, 0, NULL, NULL, on_progress,
                         reader, MHD_OPTION_URI_LOG_CALLBACK, on_target, reader,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, PARSER_MEMORY, MHD_OPTION_END);
    const struct sockaddr unnamed = {.sa_family = AF_UNIX};
    if (!reader->parser)
        close(pair[1]);
    else if (MHD_add_connection(reader->parser, pair[1], &unnamed, sizeof unnamed) == MHD_YES)
        return reader;
    request_reader_free(reader);
    return NULL;
}

static void discard_answers(struct request_reader *reader)
{
    char answers[FEED_SIZE];
    ssize_t got;
    while ((got = read(reader->feed_fd, answers, sizeof answers)) > 0)
        continue;
    reader->parser_closed = got == 0 || errno != EAGAIN;
}

static bool parser_has_work(const struct request_reader *reader)
{
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(reader->parser, &wait_ms) == MHD_YES && wait_ms == 0)
        return true;
    int events_fd = MHD_get_daemon_info(reader->parser, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    return poll(&(struct pollfd){.fd = events_fd, .events = POLLIN}, 1, 0) > 0;
}

static enum request_status feed(struct request_reader *reader, struct deadline deadline)
{
    char bytes[FEED_SIZE];
    if (reader->parser_closed)
        return REQUEST_MALFORMED;
    size_t length = client_read(reader->client, bytes, sizeof bytes, deadline);
    if (length == 0)
        return REQUEST_NONE;
    reader->fed_since_request += length;
    if (send(reader->feed_fd, bytes, length, MSG_NOSIGNAL) != (ssize_t)length)
        return REQUEST_MALFORMED;
    do {
        if (MHD_run(reader->parser) != MHD_YES || deadline_passed(deadline))
            return REQUEST_MALFORMED;
        discard_answers(reader);
    } while (!reader->parser_closed && parser_has_work(reader));
    return REQUEST_READY;
}

enum request_status request_read_head(struct request_reader *reader,
                                      const struct guest_request **out, struct deadline deadline)
{
    if (reader->lent) {
        if (!reader->queue.items[0]->complete)
            return REQUEST_NONE;
        request_free(reader->queue.items[0]);
        memmove(reader->queue.items, reader->queue.items + 1,
                --reader->queue.count * sizeof(struct guest_request *));
        reader->lent = false;
    }
    while (reader->queue.count == 0) {
        if (reader->fed_since_request > REQUEST_HEAD_MAX + FEED_SIZE)
            return REQUEST_TOO_LARGE;
        enum request_status status = feed(reader, deadline);
        if (status != REQUEST_READY)
            return status;
    }
    reader->lent = true;
    *out = reader->queue.items[0];
    bool fits =
        (*out)->head_size <= REQUEST_HEAD_MAX && (*out)->headers.count <= REQUEST_HEADERS_MAX;
    return fits ? REQUEST_READY : REQUEST_TOO_LARGE;
}

enum request_status request_read_body(struct request_reader *reader, struct deadline deadline)
{
    const struct guest_request *request = reader->queue.items[0];
    enum request_status status = REQUEST_READY;
    while (status == REQUEST_READY && !request->complete && !request->body.overflowed)
        status = feed(reader, deadline);
    return request->body.overflowed ? REQUEST_TOO_LARGE : status;
}

void request_reader_free(struct request_reader *reader)
{
    if (reader->parser)
        MHD_stop_daemon(reader->parser);
    fd_close(&reader->feed_fd);
    list_each (request, &reader->queue)
        request_free(*request);
    free(reader->queue.items);
    free(reader->target);
    free(reader);
}
