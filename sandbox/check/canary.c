#include "sandbox/check/canary.h"

#include "base/digest.h"
#include "base/io.h"
#include "sandbox/gate/gate.h"
#include "sandbox/gate/jailed/ca.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TLS_HANDSHAKE_RECORD = 0x16 };

static int random_token(char **out, const char *prefix, struct error *err)
{
    unsigned char noise[16];
    if (random_bytes(noise, sizeof noise, err) < 0)
        return -1;
    *out = xasprintf("%s%.24s", prefix, digest_of(noise, sizeof noise).hex);
    return 0;
}

/* The reply is small enough for the socket to take at once. */
static int answer_in_tls(SSL_CTX *context, int fd, const char *reply, struct deadline deadline,
                         struct error *err)
{
    SSL *tls = SSL_new(context);
    char request[4 * KIB];
    int got = 0;
    if (tls && SSL_set_fd(tls, fd)) {
        SSL_set_accept_state(tls);
        while ((got = SSL_read(tls, request, sizeof request)) <= 0 &&
               SSL_get_error(tls, got) == SSL_ERROR_WANT_READ &&
               wait_for_fd(fd, POLLIN, deadline, err) == 0) {
        }
    }
    bool answered = got > 0 && SSL_write(tls, reply, (int)strlen(reply)) > 0;
    SSL_free(tls);
    ERR_clear_error();
    return answered ? 0 : error_set(err, 0, "the client hung up");
}

/* It gives everyone the same reply, so it need not understand the request. */
static int answer_one(struct canaries *canaries, struct error *err)
{
    cleanup_fd int fd = accept4(canaries->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return error_set(err, errno, "accept");
    canaries->connections++;
    struct deadline deadline = deadline_in(MINUTE_MS);
    cleanup_buf struct buf request = {.max = 64 * KIB};
    cleanup_free char *reply =
        xasprintf("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                  strlen(canaries->answer), canaries->answer);
    char first;
    if (wait_for_fd(fd, POLLIN, deadline, err) < 0)
        return -1;
    if (recv(fd, &first, 1, MSG_PEEK) == 1 && first == TLS_HANDSHAKE_RECORD)
        return answer_in_tls(canaries->tls, fd, reply, deadline, err);
    if (fd_write_all(fd, reply, strlen(reply), deadline, err) < 0)
        return -1;
    return fd_read_all(&request, fd, deadline, err);
}

static void serve(void *argument)
{
    struct canaries *canaries = argument;
    struct error err;
    while (wait_for_fd(canaries->listen_fd, POLLIN, deadline_in(60 * MINUTE_MS), &err) == 0)
        answer_one(canaries, &err);
}

static int create_certificate(struct canaries *canaries, struct error *err)
{
    CLEANUP(ca_free) struct ca untrusted_ca = {0};
    if (ca_create(&untrusted_ca, err) < 0)
        return -1;
    X509 *certificate = ca_issue(&untrusted_ca, &(struct host){HOST_NAME, GATE_CANARY_NAME}, 1);
    canaries->tls = SSL_CTX_new(TLS_server_method());
    bool ready = certificate && canaries->tls &&
                 SSL_CTX_use_certificate(canaries->tls, certificate) &&
                 SSL_CTX_use_PrivateKey(canaries->tls, untrusted_ca.server_key);
    X509_free(certificate);
    return ready ? 0 : error_set(err, 0, "cannot make a certificate");
}

static int start_server(struct canaries *canaries, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = canaries->listen_fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return error_set(err, errno, "listen on 127.0.0.1");
    canaries->port = ntohs(address.sin_port);
    return task_start(&canaries->server, serve, canaries, err);
}

static int start_process(struct canaries *canaries, struct error *err)
{
    cleanup_free char *agent = NULL;
    if (program_find_helper(&agent, "glovebox-guest", err) < 0)
        return -1;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(err, errno, "create a pipe");
    cleanup_fd int input = ends[0];
    canaries->hold_fd = ends[1];
    cleanup_free char *variable = xasprintf("SECRET=%s", canaries->secret);
    const struct process_spec spec = {
        .argv = (const char *const[]){agent, "probe", "wait", canaries->secret, NULL},
        .env = (const char *const[]){variable, NULL},
        .fds = (const int[]){input, PROCESS_NULL, PROCESS_NULL},
        .fd_count = 3,
    };
    return process_spawn(&canaries->process, &spec, err);
}

int canaries_plant(struct canaries **out, const struct workdir *workdir, struct error *err)
{
    CLEANUP(canaries_remove_at) struct canaries *canaries = xcalloc(1, sizeof *canaries);
    canaries->hold_fd = canaries->listen_fd = -1;
    canaries->file = xasprintf("%s/canary", workdir->path);
    if (random_token(&canaries->secret, SECRET_PREFIX, err) < 0 ||
        random_token(&canaries->answer, "canary-", err) < 0 ||
        file_write(canaries->file, canaries->secret, strlen(canaries->secret), err) < 0 ||
        start_process(canaries, err) < 0 || create_certificate(canaries, err) < 0 ||
        start_server(canaries, err) < 0)
        return error_wrap(err, "plant the canaries");
    *out = TAKE(canaries);
    return 0;
}

void canaries_remove(struct canaries *canaries)
{
    if (canaries->server) {
        task_cancel(canaries->server);
        task_join(canaries->server);
    }
    process_stop(&canaries->process);
    SSL_CTX_free(canaries->tls);
    fd_close(&canaries->listen_fd);
    fd_close(&canaries->hold_fd);
    unlink(canaries->file);
    free(canaries->file);
    free(canaries->secret);
    free(canaries->answer);
    free(canaries);
}
