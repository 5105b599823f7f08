#include "sandbox/gate/jailed/forward.h"

#include "sandbox/gate/jailed/rules.h"

#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#define REPLY_HEAD_MAX (256 * KIB)

struct forwarding {
    struct upstream *upstream;
    struct client *client;
    const struct guest_request *request;
    size_t head_size;
    bool recorded;
    bool head_complete;
    bool head_sent;
    bool chunked;
    bool keep_alive;
    bool over_limit;
};

DEFINE_CLEANUP(struct curl_slist, curl_slist_free_all)

static bool add_line(struct curl_slist **lines, const char *line)
{
    struct curl_slist *longer = curl_slist_append(*lines, line);
    *lines = longer ? longer : *lines;
    return longer != NULL;
}

static bool is_method(const struct guest_request *request, const char *method)
{
    return strcmp(request->method, method) == 0;
}

static bool copy_headers(struct curl_slist **lines, const struct guest_request *request)
{
    /* To libcurl, `Name:` takes away a header of its own, and `Name;` is an empty one. */
    const char *connection = request_header(request, "connection");
    bool posts = is_method(request, "POST");
    bool copied =
        add_line(lines, "Expect:") &&
        (request_header(request, "accept") || add_line(lines, "Accept:")) &&
        (!posts || add_line(lines, "Content-Type: application/x-git-upload-pack-request"));
    list_each (header, &request->headers) {
        if (!rules_pass_up(header->name, connection) ||
            (posts && strcasecmp(header->name, "content-type") == 0))
            continue;
        cleanup_free char *line =
            xasprintf("%s%s%s", header->name, *header->value ? ": " : ";", header->value);
        copied = copied && add_line(lines, line);
    }
    return copied;
}

static size_t size_up(const struct guest_request *request)
{
    return request->head_size + request->body.length;
}

/* The address has passed and the server is verified; the request is about to leave. */
static int on_connected(void *argument, char *remote, char *local, int remote_port, int local_port)
{
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    struct forwarding *transfer = argument;
    const struct upstream *upstream = transfer->upstream;
    if (!transfer->recorded)
        transfer->recorded = connection_note_traffic(upstream->connection, upstream->note, 1,
                                                     size_up(transfer->request), 0);
    return transfer->recorded ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static long status_of(const struct forwarding *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->upstream->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool count_down(struct forwarding *transfer, size_t length)
{
    struct upstream *upstream = transfer->upstream;
    upstream->heard = true;
    transfer->over_limit |= !connection_spend(upstream->connection, ALLOWANCE_DOWN, length);
    return !transfer->over_limit &&
           connection_note_traffic(upstream->connection, upstream->note, 0, 0, length);
}

static size_t on_header(const char *line, size_t size, size_t count, void *argument)
{
    struct forwarding *transfer = argument;
    size_t length = size * count;
    long status = status_of(transfer);
    transfer->head_size += length;
    /* A 407 is the company proxy talking to us, and none of the guest's business. */
    if (transfer->head_size > REPLY_HEAD_MAX || status == MHD_HTTP_PROXY_AUTHENTICATION_REQUIRED ||
        status == MHD_HTTP_SWITCHING_PROTOCOLS)
        return 0;
    transfer->head_complete |=
        status >= MHD_HTTP_OK && length && (line[0] == '\r' || line[0] == '\n');
    return length;
}

static const char *reply_header(CURL *easy, const char *name)
{
    struct curl_header *found;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &found) ? NULL : found->value;
}

static void add_framing(struct buf *head, struct forwarding *transfer, long status)
{
    CURL *easy = transfer->upstream->easy;
    curl_off_t length = -1;
    if (!reply_header(easy, "transfer-encoding"))
        curl_easy_getinfo(easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    bool has_content = status != MHD_HTTP_NO_CONTENT && status != MHD_HTTP_NOT_MODIFIED;
    transfer->chunked = has_content && length < 0 && !is_method(transfer->request, "HEAD") &&
                        !transfer->request->is_http_1_0;
    if (has_content && length >= 0)
        buf_printf(head, "Content-Length: %lld\r\n", (long long)length);
    if (transfer->chunked)
        buf_add_text(head, "Transfer-Encoding: chunked\r\n");
    buf_add_text(head, transfer->keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

static bool send_head(struct forwarding *transfer)
{
    if (transfer->head_sent)
        return true;
    CURL *easy = transfer->upstream->easy;
    long status = status_of(transfer);
    cleanup_free char *connection = xstrdup(reply_header(easy, "connection"));
    cleanup_buf struct buf head = {.max = 2 * REPLY_HEAD_MAX};
    buf_printf(&head, "HTTP/1.1 %03ld %s\r\n", status, MHD_get_reason_phrase_for((unsigned)status));
    for (struct curl_header *header = NULL;
         (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header));) {
        /* Some versions of libcurl leave the line's end in an empty value. */
        const char *value = header->value + strspn(header->value, "\r\n");
        if (rules_pass_down(header->name, connection) && rules_header_is_clean(header->name, value))
            buf_printf(&head, "%s: %s\r\n", header->name, value);
    }
    add_framing(&head, transfer, status);
    if (head.overflowed || !count_down(transfer, head.length))
        return false;
    transfer->head_sent = true;
    return client_write(transfer->client, head.data, head.length);
}

/* It blocks while the guest is slow, and so does the server. */
static size_t on_body(const char *bytes, size_t size, size_t count, void *argument)
{
    struct forwarding *transfer = argument;
    struct client *client = transfer->client;
    size_t length = size * count;
    char prefix[24];
    if (length == 0 || !send_head(transfer) || !count_down(transfer, length))
        return 0;
    bool written = transfer->chunked
                       ? client_write(client, prefix,
                                      (size_t)snprintf(prefix, sizeof prefix, "%zx\r\n", length)) &&
                             client_write(client, bytes, length) && client_write(client, "\r\n", 2)
                       : client_write(client, bytes, length);
    return written ? length : 0;
}

static void before_wait(void *argument)
{
    struct forwarding *transfer = argument;
    if (transfer->head_complete)
        send_head(transfer);
    mux_stream_flush(transfer->client->stream);
}

static bool set_options(struct forwarding *transfer, struct curl_slist *headers)
{
    CURL *easy = transfer->upstream->easy;
    const struct guest_request *request = transfer->request;
    if (is_method(request, "POST") &&
        (curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)request->body.length) ||
         curl_easy_setopt(easy, CURLOPT_POSTFIELDS, buf_text(&request->body))))
        return false;
    return (!is_method(request, "HEAD") || !curl_easy_setopt(easy, CURLOPT_NOBODY, 1L)) &&
           !curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers) &&
           !curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L) &&
           !curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected) &&
           !curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer) &&
           !curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header) &&
           !curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer) &&
           !curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body) &&
           !curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

static struct forwarded conclude(struct forwarding *transfer, struct serve_error error)
{
    const struct connection *connection = transfer->upstream->connection;
    if (!error.refusal && !error.failure) {
        if (send_head(transfer) &&
            (!transfer->chunked || client_write(transfer->client, "0\r\n\r\n", 5)))
            return (struct forwarded){.keep_alive = transfer->keep_alive};
        error.failure = CURLE_WRITE_ERROR;
    }
    /* Ends the transfer now, as its callbacks point into this call. */
    upstream_close(transfer->upstream);
    if (transfer->over_limit)
        error = (struct serve_error){.refusal = REASON_LIMIT};
    if (!transfer->head_sent)
        return (struct forwarded){.error = error, .recorded = transfer->recorded};
    if (error.refusal)
        connection_note_refusal(connection, error.refusal);
    mux_stream_flush(connection->stream);
    mux_stream_abort(connection->stream);
    return (struct forwarded){0};
}

struct forwarded forward_request(struct upstream *upstream, struct client *client,
                                 const struct guest_request *request, const char *path)
{
    struct forwarding transfer = {
        .upstream = upstream,
        .client = client,
        .request = request,
        .keep_alive = !request->is_http_1_0 &&
                      !rules_list_holds(request_header(request, "connection"), "close"),
    };
    const struct connection *connection = upstream->connection;
    if (!connection_spend(connection, ALLOWANCE_REQUESTS, 1) ||
        !connection_spend(connection, ALLOWANCE_UP, size_up(request)))
        return (struct forwarded){.error.refusal = REASON_LIMIT};
    CLEANUP(curl_slist_free_all_at) struct curl_slist *headers = NULL;
    if (!upstream_prepare(upstream, connection->tls, path) || !copy_headers(&headers, request) ||
        !set_options(&transfer, headers))
        return conclude(&transfer, (struct serve_error){.failure = CURLE_FAILED_INIT});
    return conclude(&transfer, upstream_run(upstream, before_wait, &transfer));
}
