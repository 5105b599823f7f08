#include "runner/git/transport.h"

#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <git2/sys/transport.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REFS_SUFFIX "/info/refs?service=git-upload-pack"
#define REQUEST_MAX (16 * MIB)
#define PACK_MAX (8192 * MIB)
#define PROGRESS_STEP (64 * MIB)
#define IDLE_MS (2 * MINUTE_MS)

enum { ATTEMPTS_MAX = 4, FIRST_RETRY_MS = 250 };

struct subtransport {
    git_smart_subtransport parent;
    struct transport *transport;
};

/* One request and its reply, which waits in a file because libgit2 pulls while libcurl pushes. */
struct exchange {
    git_smart_subtransport_stream parent;
    struct transport *transport;
    bool lists_refs;
    struct buf request;
    int spool_fd;
    size_t spooled;
};

static void add_authorization(struct strings *headers, const char *token)
{
    cleanup_free char *login = xasprintf("x-access-token:%s", token);
    cleanup_free unsigned char *encoded = xmalloc(2 * strlen(login) + 4);
    EVP_EncodeBlock(encoded, (const unsigned char *)login, (int)strlen(login));
    secret_add((const char *)encoded);
    *list_add(headers) = xasprintf("Authorization: Basic %s", encoded);
}

static int spool(void *context, const char *bytes, size_t length, struct error *err)
{
    struct exchange *exchange = context;
    if ((exchange->spooled + length) / PROGRESS_STEP > exchange->spooled / PROGRESS_STEP)
        log_info("fetched %zu MiB", (exchange->spooled + length) / MIB);
    exchange->spooled += length;
    return fd_write_all(exchange->spool_fd, bytes, length, exchange->transport->deadline, err);
}

static int send_once(struct exchange *exchange, struct http_response *response, struct error *err)
{
    struct transport *transport = exchange->transport;
    cleanup_free char *spool_path = xasprintf("%s/reply", transport->spool_folder);
    fd_close(&exchange->spool_fd);
    exchange->spool_fd = open(spool_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (exchange->spool_fd < 0 || unlink(spool_path) < 0)
        return error_set(err, errno, "create %s", spool_path);
    exchange->spooled = 0;

    cleanup_strings struct strings headers = {0};
    if (transport->token)
        add_authorization(&headers, transport->token);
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
        .response_max = PACK_MAX,
        .deadline = transport->deadline,
        .idle_ms = IDLE_MS,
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

static int send_with_retries(struct exchange *exchange, struct error *err)
{
    for (int attempt = 1;; attempt++) {
        cleanup_http_response struct http_response response = {0};
        if (send_once(exchange, &response, err) < 0) {
            if (err->code != 0 || err->kind == ERROR_USAGE)
                return -1;
        } else if (response.status == 200) {
            return lseek(exchange->spool_fd, 0, SEEK_SET) < 0 ? error_set(err, errno, "seek") : 0;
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

static int read_reply(struct exchange *exchange, char *bytes, size_t size, size_t *got,
                      struct error *err)
{
    if (cancel_check(err) < 0 || (exchange->spool_fd < 0 && send_with_retries(exchange, err) < 0))
        return -1;
    ssize_t length = read(exchange->spool_fd, bytes, size);
    if (length < 0)
        return error_set(err, errno, "read the reply back");
    /* The protocol marks its own end, so a read past it means that the reply was cut. */
    if (length == 0)
        return error_set(err, 0, "the reply ended early; is this a git server?");
    *got = (size_t)length;
    return 0;
}

static int exchange_read(git_smart_subtransport_stream *stream, char *bytes, size_t size,
                         size_t *got)
{
    struct exchange *exchange = (struct exchange *)stream;
    struct transport *transport = exchange->transport;
    transport->failed = read_reply(exchange, bytes, size, got, &transport->failure) < 0;
    return transport->failed ? GIT_EUSER : 0;
}

static int exchange_write(git_smart_subtransport_stream *stream, const char *bytes, size_t length)
{
    struct exchange *exchange = (struct exchange *)stream;
    buf_add(&exchange->request, bytes, length);
    return exchange->request.overflowed ? GIT_EBUFS : 0;
}

static void exchange_free(git_smart_subtransport_stream *stream)
{
    struct exchange *exchange = (struct exchange *)stream;
    fd_close(&exchange->spool_fd);
    buf_free(&exchange->request);
    free(exchange);
}

static int start_exchange(git_smart_subtransport_stream **out, git_smart_subtransport *parent,
                          const char *url, git_smart_service_t service)
{
    (void)url;
    if (service != GIT_SERVICE_UPLOADPACK_LS && service != GIT_SERVICE_UPLOADPACK)
        return GIT_EINVALID;
    struct exchange *exchange = xmalloc(sizeof *exchange);
    *exchange = (struct exchange){
        .parent = {parent, exchange_read, exchange_write, exchange_free},
        .transport = ((struct subtransport *)parent)->transport,
        .lists_refs = service == GIT_SERVICE_UPLOADPACK_LS,
        .request = {.max = REQUEST_MAX},
        .spool_fd = -1,
    };
    *out = &exchange->parent;
    return 0;
}

static int subtransport_close(git_smart_subtransport *subtransport)
{
    (void)subtransport;
    return 0;
}

static void subtransport_free(git_smart_subtransport *subtransport)
{
    free(subtransport);
}

static int create_subtransport(git_smart_subtransport **out, git_transport *owner, void *transport)
{
    (void)owner;
    struct subtransport *subtransport = xmalloc(sizeof *subtransport);
    *subtransport = (struct subtransport){
        .parent = {start_exchange, subtransport_close, subtransport_free}, .transport = transport};
    *out = &subtransport->parent;
    return 0;
}

static int create_transport(git_transport **out, git_remote *owner, void *transport)
{
    git_smart_subtransport_definition definition = {create_subtransport, true, transport};
    return git_transport_smart(out, owner, &definition);
}

static int on_indexing(const git_indexer_progress *progress, void *context)
{
    (void)progress;
    struct transport *transport = context;
    transport->failed = cancel_check(&transport->failure) < 0;
    if (deadline_passed(transport->deadline)) {
        error_format(&transport->failure, ETIMEDOUT, "unpack what the server sent");
        transport->failed = true;
    }
    return transport->failed ? GIT_EUSER : 0;
}

void transport_install(git_remote_callbacks *callbacks, struct transport *transport)
{
    callbacks->transport = create_transport;
    callbacks->transfer_progress = on_indexing;
    callbacks->payload = transport;
}
