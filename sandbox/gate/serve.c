#include "sandbox/gate/serve.h"

#include "base/text.h"
#include "sandbox/gate/forward.h"
#include "sandbox/gate/rules.h"
#include "sandbox/gate/tunnel.h"

#include <string.h>

/* A connection that will be refused need not be waited for long. */
#define REFUSAL_PATIENCE_MS MINUTE_MS

enum { TLS_HANDSHAKE_RECORD = 0x16 };

static bool is_setback(struct setback setback)
{
    return setback.refusal || setback.failure;
}

static char *explain(const struct visit *visit, struct setback setback)
{
    cleanup_free char *where = authority_print(visit->host.text, visit->port);
    /* Only libcurl's fixed texts: its detailed ones can quote the proxy's URL. */
    if (!setback.refusal)
        return xasprintf("Glovebox allows %s, but could not fetch from it: %s.\n", where,
                         setback.failure == CURLE_WRITE_ERROR
                             ? "the reply was unusable, or the proxy wants a login"
                             : curl_easy_strerror(setback.failure));
    struct network_record record = {
        .host = (char *)visit->host.text, .port = visit->port, .reason = (char *)setback.refusal};
    cleanup_free char *remedy = network_remedy(&record);
    return xasprintf("Glovebox refused a request to %s (%s): %s\n", where, setback.refusal, remedy);
}

static void note_setback(const struct visit *visit, struct setback setback)
{
    if (setback.refusal)
        visit_note_refusal(visit, setback.refusal);
    else
        visit_note_traffic(visit, REASON_UPSTREAM, 1, 0, 0);
}

static void answer_setback(const struct visit *visit, struct client *client,
                           const struct request *request, struct setback setback)
{
    cleanup_free char *body = explain(visit, setback);
    cleanup_buf struct buf reply = {.max = 8 * KIB};
    /* Many clients show only the status line, so the reason is there too. */
    if (text_equal(setback.refusal, REASON_MALFORMED))
        buf_add_text(&reply, "HTTP/1.1 400 Bad Request\r\n");
    else if (setback.refusal)
        buf_printf(&reply, "HTTP/1.1 403 Forbidden by Glovebox (%s)\r\nx-deny-reason: %s\r\n",
                   setback.refusal, setback.refusal);
    else if (setback.failure == CURLE_OPERATION_TIMEDOUT)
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

static struct forwarded finish_and_forward(struct upstream *upstream, struct client *client,
                                           struct request_reader *reader,
                                           const struct request *request)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    const struct visit *visit = upstream->visit;
    const char *path = NULL;
    size_t held = rules_body_bound(request);
    struct forwarded result = {
        .setback.refusal = rules_judge(request, &visit->host, visit->port, visit->tls, &path)};
    if (result.setback.refusal)
        return result;
    if (!visit_spend(visit, ALLOWANCE_HELD, held))
        return (struct forwarded){.setback.refusal = REASON_LIMIT};

    if (!request->complete && rules_list_holds(request_header(request, "expect"), "100-continue"))
        client_write(client, go_on, strlen(go_on));
    result.setback.refusal = refusal_for(request_read_body(reader, visit_idle_deadline(visit)));
    if (!result.setback.refusal)
        result = forward_request(upstream, client, request, path);
    ledger_refund(&visit->state->ledger, ALLOWANCE_HELD, held);
    return result;
}

/* Returns whether the connection goes on. */
static bool serve_request(struct upstream *upstream, struct client *client,
                          struct request_reader *reader)
{
    const struct visit *visit = upstream->visit;
    const struct request *request = NULL;
    enum request_status status = request_read_head(reader, &request, visit_idle_deadline(visit));
    if (status == REQUEST_NONE)
        return false;
    struct forwarded result = {.setback.refusal = refusal_for(status)};
    if (status == REQUEST_READY)
        result = finish_and_forward(upstream, client, reader, request);
    if (!is_setback(result.setback))
        return result.keep_alive;
    if (result.setback.refusal || !result.recorded)
        note_setback(visit, result.setback);
    answer_setback(visit, client, request, result.setback);
    return false;
}

static void serve_downloads(const struct visit *visit)
{
    cleanup_client struct client client = {.stream = visit->stream, .host = &visit->host};
    if (visit->tls &&
        !client_accept_tls(&client, &visit->state->terminator, visit_idle_deadline(visit))) {
        visit_note_refusal(visit, REASON_MALFORMED);
        return;
    }
    CLEANUP(request_reader_free_at) struct request_reader *reader = request_reader_new(&client);
    cleanup_upstream struct upstream upstream = {.visit = visit};
    if (!reader)
        visit_note_refusal(visit, REASON_LIMIT);
    while (reader && serve_request(&upstream, &client, reader))
        continue;
}

/* Speaks just enough TLS and HTTP for the client to read why it gets no further. */
static void turn_away(const struct visit *visit, struct setback setback)
{
    struct deadline deadline =
        deadline_earlier(visit_idle_deadline(visit), deadline_in(REFUSAL_PATIENCE_MS));
    cleanup_client struct client client = {.stream = visit->stream, .host = &visit->host};
    if (visit->tls && !client_accept_tls(&client, &visit->state->terminator, deadline))
        return;
    CLEANUP(request_reader_free_at) struct request_reader *reader = request_reader_new(&client);
    const struct request *request = NULL;
    if (reader && request_read_head(reader, &request, deadline) != REQUEST_NONE)
        answer_setback(visit, &client, request, setback);
}

static const char *judge_destination(const struct visit *visit)
{
    struct gate_state *state = visit->state;
    if (!visit->grant.download && !visit->grant.tunnel)
        return policy_refusal(&visit->host);
    /* A proxy would hide a literal from the check at connect time. */
    if (visit->host.kind == HOST_ADDRESS &&
        !policy_permits_address(
            address_classify_text(visit->host.text, &state->setup.own_addresses),
            visit->grant.private))
        return REASON_ADDRESS;
    if (visit->grant.unnamed && !ledger_admit_wildcard_name(&state->ledger, visit->host.text))
        return REASON_LIMIT;
    return NULL;
}

static void serve_visit(struct visit *visit, const char *refusal)
{
    unsigned char first;
    /* At once, so that even a client that never sends a byte is on record. */
    if (refusal)
        visit_note_refusal(visit, refusal);
    if (!stream_peek(visit->stream, 0, &first, 1, visit_idle_deadline(visit)))
        return;
    visit->tls = first == TLS_HANDSHAKE_RECORD;

    struct setback setback = {.refusal = refusal};
    if (!refusal) {
        if (visit->tls && visit->grant.tunnel)
            setback = tunnel_serve(visit);
        else if (visit->grant.download)
            serve_downloads(visit);
        else
            setback.refusal = REASON_HOST;
        if (is_setback(setback))
            note_setback(visit, setback);
    }
    if (is_setback(setback))
        turn_away(visit, setback);
}

void serve_stream(struct gate_state *state, struct account *account, struct stream *stream,
                  const char *host, size_t host_length, int port)
{
    struct visit visit = {state, account, stream, host_parse(host, host_length), port, {0}, false};
    visit.grant = policy_grant(&state->policy, &visit.host, port);
    stream_set_patience(stream, state->ledger.limits.idle_ms);
    bool counted = visit_spend(&visit, ALLOWANCE_STREAMS, 1);
    const char *refusal = judge_destination(&visit);
    serve_visit(&visit, refusal || counted ? refusal : REASON_LIMIT);
    ledger_refund(&state->ledger, ALLOWANCE_STREAMS, counted);
}
