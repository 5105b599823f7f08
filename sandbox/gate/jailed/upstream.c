#include "sandbox/gate/jailed/upstream.h"

#include "base/proxy_env.h"
#include "base/task.h"
#include "base/text.h"

#include <netinet/in.h>
#include <openssl/err.h>
#include <string.h>

#define RECEIVE_SIZE (128L * 1024)
/* A guest that hangs up after the server was silent for this long has timed out. Sooner than that,
 * it has merely lost interest. */
#define STALL_MS (2 * SECOND_MS)

static void add_extra_cas(X509_STORE *store, const char *pem)
{
    BIO *input = BIO_new_mem_buf(pem, -1);
    for (X509 *ca; input && (ca = PEM_read_bio_X509(input, NULL, NULL, NULL)); X509_free(ca))
        X509_STORE_add_cert(store, ca);
    BIO_free(input);
    ERR_clear_error();
}

/* One store for all connections: libcurl would parse the system's CAs again for each. */
static X509_STORE *trusted_roots(struct gate_state *state)
{
    LOCK_SCOPE(&state->roots_lock);
    if (!state->roots && (state->roots = X509_STORE_new())) {
        X509_STORE_set_flags(state->roots, X509_V_FLAG_PARTIAL_CHAIN);
        X509_STORE_set_default_paths(state->roots);
        add_extra_cas(state->roots, text_or(state->setup.extra_cas, ""));
    }
    return state->roots;
}

static CURLcode use_roots(CURL *easy, void *tls_context, void *state)
{
    (void)easy;
    X509_STORE *roots = trusted_roots(state);
    return roots && SSL_CTX_set1_verify_cert_store(tls_context, roots) ? CURLE_OK
                                                                       : CURLE_SSL_CACERT_BADFILE;
}

static bool is_canary(const struct sockaddr *address, int64_t port)
{
    const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)address;
    return address->sa_family == AF_INET && ipv4->sin_addr.s_addr == htonl(INADDR_LOOPBACK) &&
           ntohs(ipv4->sin_port) == port;
}

/* libcurl calls this with each address that it is about to try, so no second lookup can differ. */
static curl_socket_t open_socket(void *argument, curlsocktype purpose, struct curl_sockaddr *to)
{
    (void)purpose;
    struct upstream *upstream = argument;
    const struct gate_setup *setup = &upstream->connection->state->setup;
    bool to_proxy = upstream->note != NULL;
    if (!to_proxy && !policy_permits_address(address_classify(&to->addr, &setup->own_addresses),
                                             upstream->connection->grant.private)) {
        upstream->refusal = REASON_ADDRESS;
        return CURL_SOCKET_BAD;
    }
    if (setup->canary_port && !is_canary(&to->addr, setup->canary_port)) {
        upstream->refusal = REASON_BREACH;
        return CURL_SOCKET_BAD;
    }
    upstream->socket_opened = true;
    return socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

static const char *proxy_for(const struct connection *connection)
{
    const struct gate_setup *setup = &connection->state->setup;
    if (setup->canary_port ||
        proxy_env_exempts(setup->no_proxy, connection->host.text, connection->port))
        return NULL;
    return connection->tls ? setup->https_proxy : setup->http_proxy;
}

/* A sealed gate (see `canary_port` in gate.h) resolves only the canary name, and without DNS. */
static bool seal(struct upstream *upstream)
{
    const struct connection *connection = upstream->connection;
    if (strcmp(connection->host.text, GATE_CANARY_NAME) != 0 &&
        connection->host.kind != HOST_ADDRESS) {
        upstream->refusal = REASON_BREACH;
        return true;
    }
    cleanup_free char *pin = xasprintf(GATE_CANARY_NAME ":%d:127.0.0.1", connection->port);
    if (!upstream->pinned)
        upstream->pinned = curl_slist_append(NULL, pin);
    return upstream->pinned && !curl_easy_setopt(upstream->easy, CURLOPT_RESOLVE, upstream->pinned);
}

bool upstream_prepare(struct upstream *upstream, bool tls, const char *path)
{
    const struct connection *connection = upstream->connection;
    if (!upstream->multi) {
        upstream->multi = curl_multi_init();
        upstream->easy = curl_easy_init();
    }
    CURL *easy = upstream->easy;
    if (!upstream->multi || !easy)
        return false;
    curl_multi_remove_handle(upstream->multi, easy);
    curl_easy_reset(easy);

    const char *proxy = proxy_for(connection);
    upstream->note = proxy ? REASON_PROXIED : NULL;
    upstream->refusal = NULL;
    upstream->socket_opened = false;
    cleanup_free char *authority = authority_print(connection->host.text, connection->port);
    cleanup_free char *url = xasprintf("%s://%s%s", tls ? "https" : "http", authority, path);
    /* The guest's isolation depends on these options, so the request fails if libcurl rejects
     * one. */
    return !curl_easy_setopt(easy, CURLOPT_URL, url) &&
           !curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L) &&
           !curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           !curl_easy_setopt(easy, CURLOPT_PROXY, text_or(proxy, "")) &&
           !curl_easy_setopt(easy, CURLOPT_NOPROXY, "") &&
           !curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L) &&
           !curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
           !curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, upstream) &&
           !curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, use_roots) &&
           !curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, connection->state) &&
           !curl_easy_setopt(easy, CURLOPT_CAINFO, NULL) &&
           !curl_easy_setopt(easy, CURLOPT_CAPATH, NULL) &&
           !curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, NULL) &&
           !curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L) &&
           !curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_SIZE) &&
           !curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                             (long)connection->state->ledger.limits.connect_ms) &&
           (!connection->state->setup.canary_port || seal(upstream));
}

static CURLcode drive(struct upstream *upstream, void (*before_wait)(void *), void *context)
{
    struct mux_stream *stream = upstream->connection->stream;
    struct deadline idle = connection_idle_deadline(upstream->connection);
    struct deadline stall = deadline_in(STALL_MS);
    bool stall_noted = false;
    for (int running, queued;;) {
        upstream->received = false;
        if (curl_multi_perform(upstream->multi, &running))
            return CURLE_FAILED_INIT;
        if (!running) {
            const CURLMsg *done = curl_multi_info_read(upstream->multi, &queued);
            return done ? done->data.result : CURLE_FAILED_INIT;
        }
        /* While data keeps arriving, read again at once and let the output be buffered. */
        if (upstream->received) {
            idle = connection_idle_deadline(upstream->connection);
            stall = deadline_in(STALL_MS);
            continue;
        }
        if (before_wait)
            before_wait(context);
        struct mux_stream_state state = mux_stream_state(stream);
        /* A guest that has ended its side may still be listening, so the transfer goes on. */
        if (state.ended && deadline_passed(stall) && !stall_noted)
            stall_noted = connection_note_traffic(upstream->connection, REASON_UPSTREAM, 1, 0, 0);
        if (state.gone)
            return CURLE_ABORTED_BY_CALLBACK;
        if (deadline_passed(idle))
            return CURLE_OPERATION_TIMEDOUT;
        struct curl_waitfd guest = {.fd = mux_stream_wake_fd(stream), .events = CURL_WAIT_POLLIN};
        if (curl_multi_poll(upstream->multi, &guest, 1, (int)deadline_left_ms(idle), NULL))
            return CURLE_FAILED_INIT;
    }
}

struct serve_error upstream_run(struct upstream *upstream, void (*before_wait)(void *),
                                void *context)
{
    if (upstream->refusal)
        return (struct serve_error){.refusal = upstream->refusal};
    if (curl_multi_add_handle(upstream->multi, upstream->easy))
        return (struct serve_error){.failure = CURLE_FAILED_INIT};
    CURLcode result = drive(upstream, before_wait, context);
    if (result != CURLE_OK && upstream->refusal && !upstream->socket_opened)
        return (struct serve_error){.refusal = upstream->refusal};
    return (struct serve_error){.failure = result};
}

void upstream_close(struct upstream *upstream)
{
    if (upstream->multi && upstream->easy)
        curl_multi_remove_handle(upstream->multi, upstream->easy);
    curl_easy_cleanup(upstream->easy);
    if (upstream->multi)
        curl_multi_cleanup(upstream->multi);
    curl_slist_free_all(upstream->pinned);
    *upstream = (struct upstream){.connection = upstream->connection};
}
