#include "runner/git/transport.h"

#include "base/io.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/task.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <unistd.h>

#define REFS_SUFFIX "/info/refs?service=git-upload-pack"
#define REQUEST_MAX (16 * MIB)
#define PROGRESS_STEP MIB
#define IDLE_MS (2 * MINUTE_MS)

enum { ATTEMPTS_MAX = 4, FIRST_RETRY_MS = 250, REQUESTS_MAX = 256 };

/* One request and its reply, which waits in a file so that a broken transfer can be repeated. */
struct git_exchange {
    struct transport *transport;
    bool lists_refs;
    struct buf request;
    int spool_fd;
    size_t spooled;
};

static int open_spool(struct transport *transport, size_t index, const char *folder,
                      struct error *err)
{
    cleanup_free char *path = xasprintf("%s/spool", folder);
    transport->spool_fds[index] = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    transport->worker_fds[index] = open(path, O_RDONLY | O_CLOEXEC);
    if (transport->spool_fds[index] < 0 || transport->worker_fds[index] < 0 || unlink(path) < 0)
        return error_set(err, errno, "create %s", path);
    return 0;
}

const struct strings *transport_private_hosts(const struct repository *repository, const char *url)
{
    static const struct strings none;
    if (repository->url && http_same_origin(url, repository->url))
        return NULL;
    return repository->private_hosts ? repository->private_hosts : &none;
}

int transport_open(struct transport **out, const struct repository *repository, const char *url,
                   const char *token, struct error *err)
{
    CLEANUP(transport_close_at) struct transport *transport = xmalloc(sizeof *transport);
    *transport = (struct transport){.url = xstrndup(url, strlen(url) - text_ends_with(url, "/")),
                                    .token = token,
                                    .deadline = repository->deadline,
                                    .bytes_left = FETCH_BYTES_MAX,
                                    .client = http_client_new(),
                                    .spool_fds = {-1, -1},
                                    .worker_fds = {-1, -1}};
    for (size_t i = 0; i < COUNT_OF(transport->spool_fds); i++)
        if (open_spool(transport, i, repository->folder, err) < 0)
            return -1;
    *out = TAKE(transport);
    return 0;
}

void transport_close(struct transport *transport)
{
    for (size_t i = 0; i < COUNT_OF(transport->spool_fds); i++) {
        fd_close(&transport->spool_fds[i]);
        fd_close(&transport->worker_fds[i]);
    }
    http_client_free(transport->client);
    free(transport->url);
    free(transport);
}

void transport_authorize(struct strings *headers, const char *token)
{
    cleanup_free char *login = xasprintf("x-access-token:%s", token);
    cleanup_free unsigned char *encoded = xmalloc(2 * strlen(login) + 4);
    EVP_EncodeBlock(encoded, (const unsigned char *)login, (int)strlen(login));
    secret_add((const char *)encoded);
    *list_add(headers) = xasprintf("Authorization: Basic %s", encoded);
}

static int spool(void *context, const char *bytes, size_t length, struct error *err)
{
    struct git_exchange *exchange = context;
    if ((exchange->spooled + length) / PROGRESS_STEP > exchange->spooled / PROGRESS_STEP)
        progress_detail("%zu MiB", (exchange->spooled + length) / MIB);
    exchange->spooled += length;
    return fd_write_all(exchange->spool_fd, bytes, length, exchange->transport->deadline, err);
}

static int send_once(struct git_exchange *exchange, struct http_response *response,
                     struct error *err)
{
    struct transport *transport = exchange->transport;
    if (ftruncate(exchange->spool_fd, 0) < 0 || lseek(exchange->spool_fd, 0, SEEK_SET) < 0)
        return error_set(err, errno, "empty the file for the server's reply");
    exchange->spooled = 0;

    cleanup_strings struct strings headers = {0};
    if (transport->token)
        transport_authorize(&headers, transport->token);
    if (!exchange->lists_refs) {
        strings_add(&headers, "Content-Type: application/x-git-upload-pack-request");
        strings_add(&headers, "Accept: application/x-git-upload-pack-result");
    }
    cleanup_free char *url =
        xasprintf("%s%s", transport->url, exchange->lists_refs ? REFS_SUFFIX : "/git-upload-pack");
    struct http_request request = {
        .method = exchange->lists_refs ? "GET" : "POST",
        .url = url,
        .headers = headers,
        .body = exchange->lists_refs ? NULL : buf_text(&exchange->request),
        .body_length = exchange->request.length,
        .response_max = transport->bytes_left,
        .deadline = transport->deadline,
        .idle_ms = IDLE_MS,
        .private_hosts = transport->private_hosts,
        .on_body = spool,
        .context = exchange,
    };
    return http_send(transport->client, &request, response, err);
}

/* A renamed repository redirects. The token must not follow to another origin. */
static int follow_redirect(struct transport *transport, const struct http_response *response,
                           struct error *err)
{
    const char *target = text_or(response->redirect_url, "");
    if (!text_ends_with(target, REFS_SUFFIX) || !http_same_origin(target, transport->url))
        return error_set(err, 0, "the server redirects to %s; give that address if you trust it",
                         target);
    replace_text(&transport->url, xstrndup(target, strlen(target) - strlen(REFS_SUFFIX)));
    return 0;
}

static int refused(const struct transport *transport, long status, struct error *err)
{
    const char *remedy = transport->token
                             ? "check the address, and that the token has `contents: read`"
                             : "check the address; for a private repository, set GITHUB_TOKEN";
    return error_set_kind(err, ERROR_USAGE, "the server answered %ld; %s", status, remedy);
}

static int send_with_retries(struct git_exchange *exchange, struct error *err)
{
    for (int attempt = 1;; attempt++) {
        cleanup_http_response struct http_response response = {0};
        if (send_once(exchange, &response, err) < 0) {
            if (err->code != 0 || err->kind == ERROR_USAGE)
                return -1;
        } else if (response.status == 200) {
            struct transport *transport = exchange->transport;
            transport->is_public =
                response.from_public_address && !transport->token && !strchr(transport->url, '@');
            return 0;
        } else if (response.status / 100 == 3 && attempt < ATTEMPTS_MAX) {
            if (follow_redirect(exchange->transport, &response, err) < 0)
                return -1;
            continue;
        } else if (response.status / 100 == 4 && response.status != 429) {
            return refused(exchange->transport, response.status, err);
        } else {
            error_format(err, 0, "the server answered %ld", response.status);
        }
        int64_t wait = LARGER(http_retry_after_ms(&response), FIRST_RETRY_MS << attempt);
        if (attempt == ATTEMPTS_MAX || wait > deadline_left_ms(exchange->transport->deadline) ||
            sleep_ms(wait, err) < 0)
            return -1;
    }
}

/* Leaves the result in `failed` and `failure`. */
static void run_exchange(struct git_exchange *exchange)
{
    struct transport *transport = exchange->transport;
    transport->failed = !(exchange->lists_refs && transport->has_refs) &&
                        send_with_retries(exchange, &transport->failure) < 0;
    transport->has_refs |= exchange->lists_refs && !transport->failed;
    transport->bytes_left -= SMALLER(exchange->spooled, transport->bytes_left);
}

int transport_list_refs(struct transport *transport, struct error *err)
{
    run_exchange(&(struct git_exchange){
        .transport = transport, .lists_refs = true, .spool_fd = transport->spool_fds[0]});
    if (!transport->failed)
        return 0;
    *err = transport->failure;
    return -1;
}

/* Returns -1 only if the worker is at fault. What the server does wrong is in `failure`. */
static int serve_request(struct transport *transport, struct call *call, struct error *err)
{
    size_t length = take_number(&call->reply, REQUEST_MAX);
    struct git_exchange exchange = {.transport = transport,
                                    .lists_refs = length == 0,
                                    .request.max = REQUEST_MAX,
                                    .spool_fd = transport->spool_fds[length > 0]};
    int result = call->reply.malformed ? call_malformed(err)
                                       : call_data(call, &exchange.request, length, err);
    transport->failed = false;
    if (result == 0)
        run_exchange(&exchange);
    buf_free(&exchange.request);
    put_number(&call->fields, !transport->failed);
    return result < 0 ? -1 : call_send(call, call->worker, REQUEST_RESUME, call->deadline, err);
}

int transport_start_worker(struct worker **out, const struct transport *transport,
                           const struct store *store, struct error *err)
{
    struct worker_spec spec = {.repository = store->path,
                               .readable = &store->readable,
                               .writable = store->path,
                               .server_fds = transport->worker_fds,
                               .memory_max = FETCH_MEMORY_MAX};
    return worker_start(out, &spec, err);
}

int transport_send(struct transport *transport, const struct store *store, struct call *call,
                   enum message_type type, struct error *err)
{
    transport->failed = transport->asked_by_id = false;
    if (!call->worker && transport_start_worker(&call->worker, transport, store, err) < 0)
        return -1;
    return call_send(call, call->worker, type, transport->deadline, err);
}

int transport_next_item(struct transport *transport, struct call *call, struct error *err)
{
    for (int requests = 0; requests < REQUESTS_MAX; requests++) {
        int more = call_next(call, err);
        if (more == 0 || (more > 0 && call->reply.type == REPLY_ITEM))
            return more;
        if (more > 0 && call->reply.type == REPLY_ASKING_BY_ID) {
            transport->asked_by_id = true;
        } else if (more > 0 && call->reply.type != REPLY_HTTP) {
            break;
        } else if (more < 0 || serve_request(transport, call, err) < 0) {
            if (transport->failed)
                *err = transport->failure;
            return -1;
        }
    }
    return call_malformed(err);
}

void transport_call_end(struct call *call)
{
    worker_stop_at(&call->worker);
    call_free(call);
}
