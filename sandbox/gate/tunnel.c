#include "sandbox/gate/tunnel.h"

#include "sandbox/gate/hello.h"

#define PIECE_SIZE (64 * KIB)
#define HELLO_MAX (32 * KIB)

struct tunnel {
    const struct visit *visit;
    struct upstream upstream;
    curl_socket_t socket;
    bool guest_ended;
    bool server_ended;
    bool broken;
    char piece[PIECE_SIZE];
};

static bool hello_is_good(struct tunnel *tunnel)
{
    const struct visit *visit = tunnel->visit;
    CLEANUP(hello_free_at) struct hello *hello = hello_new(&visit->host);
    struct deadline deadline = visit_idle_deadline(visit);
    enum hello_verdict verdict = HELLO_INCOMPLETE;
    for (size_t seen = 0, got = 1; verdict == HELLO_INCOMPLETE && got && seen < HELLO_MAX;
         seen += got) {
        got = stream_peek(visit->stream, seen, tunnel->piece, HELLO_MAX - seen, deadline);
        verdict = hello_feed(hello, tunnel->piece, got);
    }
    return verdict == HELLO_GOOD;
}

static struct setback connect_server(struct tunnel *tunnel)
{
    struct upstream *upstream = &tunnel->upstream;
    if (!visit_spend(tunnel->visit, ALLOWANCE_REQUESTS, 1))
        return (struct setback){.refusal = REASON_LIMIT};
    if (!upstream_prepare(upstream, false, "/") ||
        curl_easy_setopt(upstream->easy, CURLOPT_CONNECT_ONLY, 1L) ||
        curl_easy_setopt(upstream->easy, CURLOPT_HTTPPROXYTUNNEL, 1L))
        return (struct setback){.failure = CURLE_FAILED_INIT};
    struct setback setback = upstream_run(upstream, NULL, NULL);
    if (!setback.refusal && !setback.failure)
        setback.failure = curl_easy_getinfo(upstream->easy, CURLINFO_ACTIVESOCKET, &tunnel->socket);
    return setback;
}

static bool spend(struct tunnel *tunnel, enum allowance allowance, size_t amount)
{
    if (visit_spend(tunnel->visit, allowance, amount))
        return true;
    visit_note_refusal(tunnel->visit, REASON_LIMIT);
    tunnel->broken = true;
    return false;
}

/* Both of these return whether they got anywhere. */
static bool move_up(struct tunnel *tunnel, struct stream_state guest)
{
    const struct visit *visit = tunnel->visit;
    if (!guest.readable) {
        if (!guest.ended || tunnel->guest_ended)
            return false;
        shutdown(tunnel->socket, SHUT_WR);
        tunnel->guest_ended = true;
        return true;
    }
    size_t length = stream_peek(visit->stream, 0, tunnel->piece, PIECE_SIZE, (struct deadline){0});
    size_t sent = 0;
    if (!spend(tunnel, ALLOWANCE_UP, length))
        return false;
    CURLcode code = curl_easy_send(tunnel->upstream.easy, tunnel->piece, length, &sent);
    ledger_refund(&visit->state->ledger, ALLOWANCE_UP, length - sent);
    stream_skip(visit->stream, sent);
    tunnel->broken |= (code && code != CURLE_AGAIN) ||
                      !visit_note_traffic(visit, tunnel->upstream.note, 0, sent, 0);
    return sent > 0;
}

static bool move_down(struct tunnel *tunnel, struct stream_state guest)
{
    const struct visit *visit = tunnel->visit;
    size_t got = 0;
    if (tunnel->server_ended || !guest.writable)
        return false;
    CURLcode code = curl_easy_recv(tunnel->upstream.easy, tunnel->piece,
                                   SMALLER(guest.writable, PIECE_SIZE), &got);
    tunnel->broken |= code && code != CURLE_AGAIN;
    if (code || !spend(tunnel, ALLOWANCE_DOWN, got))
        return false;
    tunnel->server_ended = got == 0;
    if (tunnel->server_ended)
        stream_end(visit->stream);
    tunnel->broken |= !visit_note_traffic(visit, tunnel->upstream.note, 0, 0, got) ||
                      !stream_write(visit->stream, tunnel->piece, got);
    return true;
}

static void carry(struct tunnel *tunnel)
{
    struct stream *stream = tunnel->visit->stream;
    struct deadline idle = visit_idle_deadline(tunnel->visit);
    while (!tunnel->broken && !(tunnel->guest_ended && tunnel->server_ended)) {
        struct stream_state guest = stream_state(stream);
        tunnel->broken = guest.gone || deadline_passed(idle);
        bool moved = !tunnel->broken && move_up(tunnel, guest);
        if (tunnel->broken || move_down(tunnel, guest) || moved) {
            idle = visit_idle_deadline(tunnel->visit);
            continue;
        }
        stream_flush(stream);
        guest = stream_state(stream);
        if (tunnel->broken || guest.gone ||
            (guest.ended && !guest.readable && !tunnel->guest_ended))
            continue;
        short events = (short)((guest.readable ? POLLOUT : 0) |
                               (guest.writable && !tunnel->server_ended ? POLLIN : 0));
        struct pollfd fds[] = {{.fd = events ? tunnel->socket : -1, .events = events},
                               {.fd = stream_wake_fd(stream), .events = POLLIN}};
        poll(fds, COUNT_OF(fds), (int)deadline_left_ms(idle));
    }
    if (tunnel->broken && stream_flush(stream))
        stream_abort(stream);
}

struct setback tunnel_serve(const struct visit *visit)
{
    cleanup_free struct tunnel *tunnel = xcalloc(1, sizeof *tunnel);
    tunnel->visit = tunnel->upstream.visit = visit;
    if (!hello_is_good(tunnel)) {
        visit_note_refusal(visit, REASON_TUNNEL);
        return (struct setback){0};
    }
    struct setback setback = connect_server(tunnel);
    if (!setback.refusal && !setback.failure &&
        visit_note_traffic(visit, tunnel->upstream.note, 1, 0, 0))
        carry(tunnel);
    upstream_close(&tunnel->upstream);
    return setback;
}
