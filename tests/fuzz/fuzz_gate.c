/* All that a guest can send the gate: frames, and in them names, TLS and HTTP. The gate is sealed
 * and its canary is not listed, so nothing is looked up or dialled: what passes is a "breach". */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/gate/jailed/serve.h"
#include "tests/fuzz/fuzz.h"

#include <openssl/crypto.h>
#include <semaphore.h>
#include <string.h>
#include <sys/socket.h>

static struct gate_state state;
static sem_t ended;

static void serve(void *account, struct mux_stream *stream, const char *host, size_t length,
                  int port)
{
    serve_stream(&state, account, stream, host, length, port);
    /* The thread's own clean-up could lose the race with the end of the process, and look a leak.
     */
    OPENSSL_thread_stop();
}

static void ignore_violation(void *account)
{
    (void)account;
}

static void signal_end(void *account)
{
    (void)account;
    sem_post(&ended);
}

static void set_up(void)
{
    struct error err;
    cleanup_json json_t *setup = json_pack("{s{s[s]s[s]}si}", "policy", "allow", "a.example.com",
                                           "tunnel", "t.example.com", "canary_port", 1);
    fuzz_require(gate_state_init(&state, setup, &err) == 0 && sem_init(&ended, 0, 0) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct mark mark = {{1}};
    if (!state.terminator.context)
        set_up();
    ledger_free(&state.ledger);
    ledger_init(&state.ledger, &state.setup.limits);

    int pair[2];
    struct account account = {0};
    fuzz_require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0);
    cleanup_fd int guest = pair[0];
    struct mux *mux = mux_open(
        pair[1], &mark, &(struct mux_handler){serve, ignore_violation, signal_end, &account});
    send(guest, &mark, sizeof mark, MSG_NOSIGNAL);
    send(guest, data, size, MSG_NOSIGNAL | MSG_DONTWAIT);
    mux_close(mux); /* what was sent is still read */
    while (sem_wait(&ended) < 0)
        continue;

    list_each (record, &account.log) {
        bool listed =
            text_equal(record->host, "a.example.com") || text_equal(record->host, "t.example.com");
        fuzz_require(!record->allowed);
        fuzz_require(listed || !text_equal(record->reason, REASON_BREACH));
        fuzz_require(!strpbrk(record->host, "\r\n\"@%/"));
    }
    network_log_free(&account.log);
    return 0;
}
