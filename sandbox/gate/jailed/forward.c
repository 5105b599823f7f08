#include "sandbox/gate/jailed/forward.h"

#include "base/text.h"
#include "sandbox/gate/jailed/echo.h"
#include "sandbox/gate/jailed/rules.h"

#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#define REPLY_HEAD_MAX (256 * KIB)

struct forwarding {
    struct upstream *upstream;
    struct client *client;
    const struct guest_request *request;
    const struct download *download;
    const struct repeat *repeat; /* for a VM that may only repeat recorded requests, else NULL */
    const struct credential *credential; /* that the request carries, or NULL */
    struct echo_filter echo;             /* if there is one */
    size_t head_size;
    bool recorded;
    bool head_complete;
    bool head_sent;
    bool chunked;
    bool keep_alive;
    const char *refusal; /* why the reply was cut off, or NULL */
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

static bool add_credential(struct curl_slist **lines, const struct credential *credential)
{
    cleanup_free char *line = xasprintf("%s: %s", credential_header(credential), credential->value);
    return add_line(lines, line) && add_line(lines, "Accept-Encoding: identity");
}

static bool copy_headers(struct curl_slist **lines, const struct forwarding *transfer)
{
    const struct guest_request *request = transfer->request;
    /* To libcurl, `Name:` takes away a header of its own, and `Name;` is an empty one. */
    const char *connection = request_header(request, "connection");
    bool posts = is_method(request, "POST");
    bool accepts = false;
    bool copied =
        add_line(lines, "Expect:") &&
        (!posts || add_line(lines, "Content-Type: application/x-git-upload-pack-request"));
    const struct repeat *repeat = transfer->repeat;
    for (size_t i = 0; i < (repeat ? repeat->header_count : request->headers.count); i++) {
        const struct header *header = repeat ? &repeat->headers[i] : &request->headers.items[i];
        if (!rules_pass_up(header->name, connection) ||
            (transfer->credential && !rules_pass_up_with_credential(header->name)) ||
            (transfer->upstream->connection->grant.learned &&
             !rules_pass_up_to_learned(header->name)) ||
            (posts && rules_list_holds("content-type,content-encoding", header->name)))
            continue;
        cleanup_free char *line =
            xasprintf("%s%s%s", header->name, *header->value ? ": " : ";", header->value);
        copied = copied && add_line(lines, line);
        accepts |= strcasecmp(header->name, "accept") == 0;
    }
    return copied && (accepts || add_line(lines, "Accept:")) &&
           (!transfer->credential || add_credential(lines, transfer->credential));
}

static size_t request_size(const struct guest_request *request)
{
    return request->head_size + request->body.length;
}

/* libcurl calls this once the address is allowed and the server verified, just before it sends the
 * request. */
static int on_connected(void *argument, char *remote, char *local, int remote_port, int local_port)
{
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    struct forwarding *transfer = argument;
    const struct upstream *upstream = transfer->upstream;
    if (!transfer->recorded)
        transfer->recorded = connection_note_traffic(upstream->connection, upstream->note, 1,
                                                     request_size(transfer->request), 0);
    return transfer->recorded ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static long status_of(const struct forwarding *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->upstream->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool record_download(struct forwarding *transfer, size_t length)
{
    struct upstream *upstream = transfer->upstream;
    upstream->received = true;
    if (!connection_spend(upstream->connection, ALLOWANCE_DOWN, length))
        transfer->refusal = REASON_LIMIT;
    return !transfer->refusal &&
           connection_note_traffic(upstream->connection, upstream->note, 0, 0, length);
}

static size_t on_header(const char *line, size_t size, size_t count, void *argument)
{
    struct forwarding *transfer = argument;
    size_t length = size * count;
    long status = status_of(transfer);
    transfer->head_size += length;
    /* A 407 comes from the host's own proxy and is meant for us, so the guest must not see it. */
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

/* Whether each of the reply's headers of this name, if it has any, is just `word`. */
static bool is_only(CURL *easy, const char *name, const char *word)
{
    struct curl_header *found;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &found) ||
           (found->amount == 1 && strcasecmp(found->value, word) == 0);
}

static bool may_hold_credential(const struct forwarding *transfer, const struct buf *head)
{
    CURL *easy = transfer->upstream->easy;
    return !is_only(easy, "content-encoding", "identity") ||
           !is_only(easy, "transfer-encoding", "chunked") ||
           echo_filter_finds(&transfer->echo, head->data, head->length);
}

/* Records an answer that explains a failed download, whatever the guest's program makes of it. */
static void note_status(const struct forwarding *transfer, long status)
{
    const struct connection *connection = transfer->upstream->connection;
    bool lost_login = connection->grant.learned && !transfer->credential &&
                      request_header(transfer->request, "authorization");
    if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR || status == MHD_HTTP_TOO_MANY_REQUESTS ||
        status == MHD_HTTP_REQUEST_TIMEOUT)
        connection_note_traffic(connection, REASON_SERVER_ERROR, 1, 0, 0);
    else if (lost_login && status >= MHD_HTTP_UNAUTHORIZED && status <= MHD_HTTP_NOT_FOUND)
        connection_note_traffic(connection, REASON_LOGIN_DROPPED, 1, 0, 0);
}

/* This comes before the guest sees the head, as it may follow the redirect at once. */
static void note_redirect(const struct forwarding *transfer, long status)
{
    const char *location = reply_header(transfer->upstream->easy, "location");
    if (transfer->repeat && location && status >= MHD_HTTP_MULTIPLE_CHOICES &&
        status < MHD_HTTP_BAD_REQUEST)
        recorded_add_redirect(&transfer->upstream->connection->state->recorded, transfer->download,
                              location);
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
        if (rules_pass_down(header->name, connection) &&
            (!transfer->credential || rules_pass_down_with_credential(header->name)) &&
            rules_header_is_clean(header->name, value))
            buf_printf(&head, "%s: %s\r\n", header->name, value);
    }
    add_framing(&head, transfer, status);
    if (transfer->credential && may_hold_credential(transfer, &head))
        transfer->refusal = REASON_ECHO;
    if (transfer->refusal || head.overflowed || !record_download(transfer, head.length))
        return false;
    note_status(transfer, status);
    note_redirect(transfer, status);
    transfer->head_sent = true;
    return client_write(transfer->client, head.data, head.length);
}

/* This blocks while the guest is slow to read, which slows the server down too. */
static bool send_body(struct forwarding *transfer, const char *bytes, size_t length)
{
    struct client *client = transfer->client;
    char prefix[24];
    if (!send_head(transfer) || !record_download(transfer, length))
        return false;
    if (!transfer->chunked)
        return client_write(client, bytes, length);
    return client_write(client, prefix,
                        (size_t)snprintf(prefix, sizeof prefix, "%zx\r\n", length)) &&
           client_write(client, bytes, length) && client_write(client, "\r\n", 2);
}

/* A `length` of 0 ends the body. */
static bool send_filtered(struct forwarding *transfer, const char *bytes, size_t length)
{
    struct echo_filter *echo = &transfer->echo;
    transfer->upstream->received = true;
    if (echo_filter_feed(echo, bytes, length))
        return echo->released == 0 || send_body(transfer, echo->window.data, echo->released);
    transfer->refusal = REASON_ECHO;
    return false;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *argument)
{
    struct forwarding *transfer = argument;
    size_t length = size * count;
    bool sent = length > 0 && (transfer->credential ? send_filtered(transfer, bytes, length)
                                                    : send_body(transfer, bytes, length));
    return sent ? length : 0;
}

static void before_wait(void *argument)
{
    struct forwarding *transfer = argument;
    /* With a credential, the head is held until the body comes. A short reply that echoes the
     * secret then gets a refusal that explains itself, and not a reset. */
    if (transfer->head_complete && !transfer->credential)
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

static struct forwarded finish_transfer(struct forwarding *transfer, struct serve_error error)
{
    const struct connection *connection = transfer->upstream->connection;
    if (!error.refusal && !error.failure) {
        if ((!transfer->credential || send_filtered(transfer, "", 0)) && send_head(transfer) &&
            (!transfer->chunked || client_write(transfer->client, "0\r\n\r\n", 5)))
            return (struct forwarded){.keep_alive = transfer->keep_alive};
        error.failure = CURLE_WRITE_ERROR;
    }
    /* Ends the transfer now, as its callbacks point into this call. */
    upstream_close(transfer->upstream);
    if (transfer->refusal)
        error = (struct serve_error){.refusal = transfer->refusal};
    /* Once the head is sent, only a write to the guest can fail. */
    bool guest_left = !error.refusal && transfer->recorded &&
                      (error.failure == CURLE_ABORTED_BY_CALLBACK ||
                       (error.failure == CURLE_WRITE_ERROR && transfer->head_sent));
    if (!transfer->head_sent)
        return (struct forwarded){.error = error, .guest_left = guest_left};
    if (error.refusal)
        connection_note_refusal(connection, error.refusal);
    else if (!guest_left)
        connection_note_traffic(connection, REASON_UPSTREAM, 1, 0, 0);
    mux_stream_flush(connection->stream);
    mux_stream_abort(connection->stream);
    return (struct forwarded){0};
}

static void forwarding_free(struct forwarding *transfer)
{
    echo_filter_free(&transfer->echo);
}

struct forwarded forward_request(struct upstream *upstream, struct client *client,
                                 const struct guest_request *request, const char *path)
{
    const struct connection *connection = upstream->connection;
    struct recorded *recorded = &connection->state->recorded;
    struct download download = {request, connection->host.text, connection->port, connection->tls,
                                path};
    CLEANUP(repeat_free) struct repeat repeat = {0};
    enum learned_access access = connection_access(connection);
    if (access == LEARNED_CLOSED)
        return (struct forwarded){.error.refusal = REASON_LEARNED};
    if (access == LEARNED_RECORDING)
        recorded_add(recorded, &download);
    if (access == LEARNED_RECORDED) {
        if (!recorded_repeat(&repeat, recorded, &download))
            return (struct forwarded){.error.refusal = REASON_UNRECORDED};
        path = download.path = repeat.path;
    }
    CLEANUP(forwarding_free)
    struct forwarding transfer = {
        .upstream = upstream,
        .client = client,
        .request = request,
        .download = &download,
        .repeat = repeat.path ? &repeat : NULL,
        .credential = credentials_find(&connection->state->setup.policy.credentials,
                                       &connection->host, connection->port, connection->tls, path),
        .keep_alive = !request->is_http_1_0 &&
                      !rules_list_holds(request_header(request, "connection"), "close"),
    };
    if (transfer.credential)
        transfer.echo = echo_filter_new(transfer.credential->value);
    if (!connection_spend(connection, ALLOWANCE_REQUESTS, 1) ||
        !connection_spend(connection, ALLOWANCE_UP, request_size(request)))
        return (struct forwarded){.error.refusal = REASON_LIMIT};
    CLEANUP(curl_slist_free_all_at) struct curl_slist *headers = NULL;
    if (!upstream_prepare(upstream, connection->tls, path) || !copy_headers(&headers, &transfer) ||
        !set_options(&transfer, headers))
        return finish_transfer(&transfer, (struct serve_error){.failure = CURLE_FAILED_INIT});
    return finish_transfer(&transfer, upstream_run(upstream, before_wait, &transfer));
}
