#include "sandbox/gate/jailed/serve.h"

#include "base/text.h"
#include "sandbox/gate/jailed/forward.h"
#include "sandbox/gate/jailed/git_fetch.h"
#include "sandbox/gate/jailed/rules.h"
#include "sandbox/gate/jailed/tunnel.h"

#include <string.h>

/* A connection that will be refused need not be waited for long. */
#define REFUSAL_WAIT_MS MINUTE_MS
/* On other ports than the web's, the client may well be waiting for the server to speak first. */
#define OTHER_PORT_WAIT_MS (3 * SECOND_MS)

enum { TLS_HANDSHAKE_RECORD = 0x16 };

static bool is_error(struct serve_error error)
{
    return error.refusal || error.failure;
}

static char *explain(const struct connection *connection, struct serve_error error)
{
    cleanup_free char *where = authority_print(connection->host.text, connection->port);
    /* Only libcurl's fixed texts: its detailed ones can quote the proxy's URL. */
    if (!error.refusal)
        return xasprintf("Glovebox allows %s, but could not fetch from it: %s.\n", where,
                         error.failure == CURLE_WRITE_ERROR
                             ? "the reply was unusable, or the proxy wants a login"
                             : curl_easy_strerror(error.failure));
    struct network_record record = {.host = (char *)connection->host.text,
                                    .port = connection->port,
                                    .reason = (char *)error.refusal};
    cleanup_free char *remedy = network_remedy(&record);
    return xasprintf("Glovebox refused a request to %s (%s): %s\n", where, error.refusal, remedy);
}

static void note_error(const struct connection *connection, struct serve_error error)
{
    if (error.refusal)
        connection_note_refusal(connection, error.refusal);
    else
        connection_note_traffic(connection, REASON_UPSTREAM, 1, 0, 0);
}

static void answer_error(const struct connection *connection, struct client *client,
                         const struct guest_request *request, struct serve_error error)
{
    cleanup_free char *body = explain(connection, error);
    cleanup_buf struct buf reply = {.max = 8 * KIB};
    /* Many clients show only the status line, so the reason is there too. */
    if (text_equal(error.refusal, REASON_MALFORMED))
        buf_add_text(&reply, "HTTP/1.1 400 Bad Request\r\n");
    else if (error.refusal)
        buf_printf(&reply, "HTTP/1.1 403 Forbidden by Glovebox (%s)\r\nx-deny-reason: %s\r\n",
                   error.refusal, error.refusal);
    else if (error.failure == CURLE_OPERATION_TIMEDOUT)
        buf_add_text(&reply, "HTTP/1.1 504 Gateway Timeout\r\n");
    else
        buf_add_text(&reply, "HTTP/1.1 502 Bad Gateway\r\n");
    buf_printf(&reply,
               "Content-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n",
               strlen(body));
    if (!request || strcmp(request->method, "HEAD") != 0)
        buf_add_text(&reply, body);
    client_write(client, reply.data, reply.length);
}

static const char *refusal_for(enum request_status status)
{
    return status == REQUEST_READY       ? NULL
           : status == REQUEST_TOO_LARGE ? REASON_LIMIT
                                         : REASON_MALFORMED;
}

/* The body is sent on without its compression, so that the server gets only what was checked. */
static struct forwarded forward_git_fetch(struct upstream *upstream, struct client *client,
                                          const struct guest_request *request, const char *path,
                                          size_t *held)
{
    const struct connection *connection = upstream->connection;
    struct guest_request plain = *request;
    cleanup_buf struct buf inflated = {.max = REQUEST_BODY_MAX};
    if (request_header(request, "content-encoding")) {
        if (!connection_spend(connection, ALLOWANCE_HELD, inflated.max))
            return (struct forwarded){.error.refusal = REASON_LIMIT};
        bool is_whole = git_fetch_inflate(&inflated, &request->body);
        ledger_refund(&connection->state->ledger, ALLOWANCE_HELD, inflated.max - inflated.length);
        *held += inflated.length;
        if (!is_whole)
            return (struct forwarded){.error.refusal =
                                          inflated.overflowed ? REASON_LIMIT : REASON_METHOD};
        plain.body = inflated;
    }
    if (!git_fetch_is_well_formed(buf_text(&plain.body), plain.body.length))
        return (struct forwarded){.error.refusal = REASON_METHOD};
    return forward_request(upstream, client, &plain, path);
}

static struct forwarded finish_and_forward(struct upstream *upstream, struct client *client,
                                           struct request_reader *reader,
                                           const struct guest_request *request)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    const struct connection *connection = upstream->connection;
    const char *path = NULL;
    size_t held = rules_body_bound(request);
    struct forwarded result = {
        .error.refusal =
            rules_judge(request, &connection->host, connection->port, connection->tls, &path)};
    if (result.error.refusal)
        return result;
    if (!connection_spend(connection, ALLOWANCE_HELD, held))
        return (struct forwarded){.error.refusal = REASON_LIMIT};

    if (!request->complete && rules_list_holds(request_header(request, "expect"), "100-continue"))
        client_write(client, go_on, strlen(go_on));
    result.error.refusal =
        refusal_for(request_read_body(reader, connection_idle_deadline(connection)));
    if (!result.error.refusal)
        result = strcmp(request->method, "POST") == 0
                     ? forward_git_fetch(upstream, client, request, path, &held)
                     : forward_request(upstream, client, request, path);
    ledger_refund(&connection->state->ledger, ALLOWANCE_HELD, held);
    return result;
}

/* Returns whether the connection goes on. */
static bool serve_request(struct upstream *upstream, struct client *client,
                          struct request_reader *reader)
{
    const struct connection *connection = upstream->connection;
    const struct guest_request *request = NULL;
    enum request_status status =
        request_read_head(reader, &request, connection_idle_deadline(connection));
    if (status == REQUEST_NONE)
        return false;
    struct forwarded result = {.error.refusal = refusal_for(status)};
    if (status == REQUEST_READY)
        result = finish_and_forward(upstream, client, reader, request);
    if (!is_error(result.error))
        return result.keep_alive;
    if (!result.guest_left)
        note_error(connection, result.error);
    answer_error(connection, client, request, result.error);
    return false;
}

static void serve_downloads(const struct connection *connection)
{
    cleanup_client struct client client = {.stream = connection->stream, .host = &connection->host};
    if (connection->tls && !client_accept_tls(&client, &connection->state->terminator,
                                              connection_idle_deadline(connection))) {
        connection_note_refusal(connection, REASON_MALFORMED);
        return;
    }
    CLEANUP(request_reader_free_at) struct request_reader *reader = request_reader_new(&client);
    cleanup_upstream struct upstream upstream = {.connection = connection};
    if (!reader)
        connection_note_refusal(connection, REASON_LIMIT);
    while (reader && serve_request(&upstream, &client, reader))
        continue;
}

static struct deadline refusal_deadline(const struct connection *connection)
{
    bool may_be_http =
        connection->tls || connection->grant.download || port_is_web(connection->port);
    return deadline_earlier(connection_idle_deadline(connection),
                            deadline_in(may_be_http ? REFUSAL_WAIT_MS : OTHER_PORT_WAIT_MS));
}

/* Speaks just enough TLS and HTTP for the client to read why it gets no further. */
static void refuse_connection(const struct connection *connection, struct serve_error error)
{
    struct deadline deadline = refusal_deadline(connection);
    cleanup_client struct client client = {.stream = connection->stream, .host = &connection->host};
    if (connection->tls && !client_accept_tls(&client, &connection->state->terminator, deadline))
        return;
    CLEANUP(request_reader_free_at) struct request_reader *reader = request_reader_new(&client);
    const struct guest_request *request = NULL;
    if (reader && request_read_head(reader, &request, deadline) != REQUEST_NONE)
        answer_error(connection, &client, request, error);
}

static const char *judge_destination(const struct connection *connection)
{
    struct gate_state *state = connection->state;
    if (!connection->grant.download && !connection->grant.tunnel)
        return policy_refusal(&connection->host);
    if (connection_access(connection) == LEARNED_CLOSED && !connection->grant.tunnel)
        return REASON_LEARNED;
    /* Check an IP address now: with a proxy, the check at connect time sees only the proxy's
     * address. */
    if (connection->host.kind == HOST_ADDRESS &&
        !policy_permits_address(
            address_classify_text(connection->host.text, &state->setup.own_addresses),
            connection->grant.private))
        return REASON_ADDRESS;
    if (connection->grant.unnamed &&
        !ledger_admit_wildcard_name(&state->ledger, connection->host.text))
        return REASON_LIMIT;
    return NULL;
}

static void serve_connection(struct connection *connection, const char *refusal)
{
    unsigned char first;
    /* Record a refusal at once, so that it is there even if the client never sends a byte. */
    if (refusal)
        connection_note_refusal(connection, refusal);
    if (!mux_stream_peek(connection->stream, 0, &first, 1,
                         refusal ? refusal_deadline(connection)
                                 : connection_idle_deadline(connection)))
        return;
    connection->tls = first == TLS_HANDSHAKE_RECORD;

    struct serve_error error = {.refusal = refusal};
    if (!refusal) {
        if (connection->tls && connection->grant.tunnel)
            error = tunnel_serve(connection);
        else if (connection->grant.download)
            serve_downloads(connection);
        else
            error.refusal = REASON_HOST;
        if (is_error(error))
            note_error(connection, error);
    }
    if (is_error(error))
        refuse_connection(connection, error);
}

void serve_stream(struct gate_state *state, struct account *account, struct mux_stream *stream,
                  const char *host, size_t host_length, int port)
{
    struct connection connection = {state, account, stream, host_parse(host, host_length),
                                    port,  {0},     false};
    connection.grant = policy_grant(&state->policy, &connection.host, port);
    mux_stream_set_write_timeout(stream, state->ledger.limits.idle_ms);
    bool counted = connection_spend(&connection, ALLOWANCE_STREAMS, 1);
    const char *refusal = judge_destination(&connection);
    serve_connection(&connection, refusal || counted ? refusal : REASON_LIMIT);
    ledger_refund(&state->ledger, ALLOWANCE_STREAMS, counted);
}
