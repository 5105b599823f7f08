/* glovebox-gate: a guest's one way out. Its only secrets are the operator's registry credentials,
 * and it takes the runner's commands on CONTROL_FD. */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/gate/jailed/serve.h"

#include <curl/curl.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define FOREVER ((struct deadline){INT64_MAX})

struct vm {
    int64_t id;
    struct mux *mux;
    struct account account;
};

static struct gate_state state;
static LIST_OF(struct vm *) vms;

static void serve(void *vm, struct mux_stream *stream, const char *host, size_t length, int port)
{
    serve_stream(&state, &((struct vm *)vm)->account, stream, host, length, port);
}

static void note_violation(void *vm)
{
    const struct connection connection = {&state, &((struct vm *)vm)->account,
                                          .host.text = "(egress)"};
    connection_note_refusal(&connection, REASON_GATE_FAILED);
}

static json_t *attach(const json_t *command, int *fd)
{
    struct mark mark;
    for (size_t i = 0; i < FRAME_MARK_SIZE; i++)
        mark.bytes[i] =
            (unsigned char)json_integer_value(json_array_get(json_at(command, "mark"), i));
    struct vm *vm = *list_add(&vms) = xcalloc(1, sizeof *vm);
    vm->id = json_integer_at(command, "link", 0);
    vm->mux = mux_open(fd_take(fd), &mark, &(struct mux_handler){serve, note_violation, free, vm});
    return json_object();
}

static json_t *take(const json_t *command, bool and_detach)
{
    CLEANUP(network_log_free) struct network_log records = {0};
    for (size_t i = 0; i < vms.count; i++) {
        struct vm *vm = vms.items[i];
        if (vm->id != json_integer_at(command, "link", 0))
            continue;
        records = ledger_take(&state.ledger, &vm->account, and_detach);
        if (and_detach) {
            vms.items[i] = vms.items[--vms.count];
            mux_close(vm->mux);
        }
        break;
    }
    return record_to_json(&gate_records_type, &records);
}

static json_t *set_learned_access(const json_t *command)
{
    list_each (vm, &vms)
        if ((*vm)->id == json_integer_at(command, "link", 0))
            (*vm)->account.learned_access =
                (enum learned_access)json_integer_at(command, "access", LEARNED_CLOSED);
    return json_object();
}

static json_t *verdict(const json_t *command)
{
    enum address_class class = address_classify_text(text_or(json_text_at(command, "address"), ""),
                                                     &state.setup.own_addresses);
    return json_pack("{sb}", "permitted",
                     policy_permits_address(class, json_true_at(command, "private")));
}

static json_t *run_command(const json_t *command, int *fd)
{
    const char *verb = json_text_at(command, "do");
    if (text_equal(verb, "attach"))
        return attach(command, fd);
    if (text_equal(verb, "learned"))
        return set_learned_access(command);
    if (text_equal(verb, "verdict"))
        return verdict(command);
    if (text_equal(verb, "recorded"))
        return json_pack("{so}", "downloads", recorded_digests(&state.recorded));
    if (text_equal(verb, "add")) {
        recorded_add_digests(&state.recorded, json_at(command, "downloads"));
        return json_object();
    }
    return take(command, text_equal(verb, "detach"));
}

static int serve_command(struct error *err)
{
    cleanup_json json_t *command = NULL;
    cleanup_fd int fd = -1;
    if (control_receive(&command, &fd, CONTROL_FD, FOREVER, err) < 0)
        return -1;
    cleanup_json json_t *answer = run_command(command, &fd);
    return control_send(CONTROL_FD, answer, -1, FOREVER, err);
}

static int start(struct error *err)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    /* The resolver must ask for the name that was judged, and for no other under a search domain.
     */
    if (setenv("LOCALDOMAIN", ".", 1) < 0 || curl_global_init(CURL_GLOBAL_DEFAULT))
        return error_set(err, 0, "libcurl does not start");

    cleanup_json json_t *setup = NULL;
    if (control_receive(&setup, NULL, CONTROL_FD, FOREVER, err) < 0 ||
        gate_state_init(&state, setup, err) < 0)
        return -1;
    cleanup_free char *pem = ca_pem(&state.terminator.ca);
    cleanup_json json_t *hello = json_pack("{ss}", "ca", pem);
    return control_send(CONTROL_FD, hello, -1, FOREVER, err);
}

int main(void)
{
    struct error err;
    json_setup();
    if (start(&err) == 0)
        while (serve_command(&err) == 0)
            continue;
    if (err.code != EPIPE)
        fprintf(stderr, "%s\n", err.message);
    /* Stream threads may still be running, so skip the libraries' exit handlers. */
    _exit(err.code != EPIPE);
}
