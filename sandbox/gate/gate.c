#include "sandbox/gate/gate.h"

#include "base/io.h"
#include "base/log.h"
#include "base/proxy_env.h"
#include "base/system_cas.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/gate/control.h"
#include "sandbox/gate/greeting.h"
#include "sandbox/jail/jail.h"
#include "sandbox/policy/policy.h"

#include <errno.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define ANSWER_WAIT_MS (30 * SECOND_MS)

enum { LOG_QUOTE_MAX = 500 };

struct gate {
    pthread_mutex_t lock; /* for all of this, and the links */
    struct process process;
    int control_fd;
    json_t *setup;           /* until it has been sent */
    struct buf system_roots; /* what a guest needs to verify a server through a tunnel */
    struct greeting_parts greeting;
    bool started;
    bool failed;
    struct error failure;
    int64_t last_id;
    LIST_OF(struct gate_link *) links;
    struct network_log totals;
};

struct gate_link {
    struct gate *gate;
    int64_t id;
    struct network_log untaken;
};

static int add_proxy_settings(struct gate_setup *setup, struct error *err)
{
    const char *ca_file = proxy_env_ca_file();
    cleanup_buf struct buf cas = {.max = 2 * MIB};
    if (ca_file && certificates_read(&cas, ca_file, err) < 0)
        return error_wrap(err, "read the private CA");
    /* The gate's jail does not reach every place where a host may keep this file. */
    if (system_cas_for_bundle() && certificates_read(&cas, system_cas_for_bundle(), err) < 0)
        return error_wrap(err, "read this machine's CAs");
    setup->extra_cas = buf_take(&cas);
    setup->http_proxy = xstrdup(proxy_env_url("http", "", 0));
    setup->https_proxy = xstrdup(proxy_env_url("https", "", 0));
    setup->no_proxy =
        xstrdup(text_or(text_from_environment("no_proxy"), text_from_environment("NO_PROXY")));
    return 0;
}

/* Without a tunnel, every certificate that the guest sees comes from the run's CA. The guest then
 * trusts only that one, which saves each TLS client from parsing some 140 certificates. */
static int read_system_roots(struct gate *gate, const struct gate_setup *setup, struct error *err)
{
    if (setup->policy.tunnel.count == 0 || setup->policy.learning)
        return 0;
    buf_add_text(&gate->system_roots, text_or(setup->extra_cas, ""));
    if (!system_cas_for_bundle() &&
        certificates_read(&gate->system_roots, X509_get_default_cert_file(), err) < 0)
        return error_wrap(err, "a tunnel needs this machine's CAs (install ca-certificates)");
    return 0;
}

static int prepare_setup(struct gate *gate, const struct gate_options *options, struct error *err)
{
    const struct gate_setup borrowed = {*options->policy, options->limits,
                                        .canary_port = options->canary_port};
    struct gate_setup setup;
    record_copy(&gate_setup_type, &setup, &borrowed);
    bool uses_network = !options->canary_port && network_policy_grants_any(&setup.policy);
    /* Parsed here too, so that a bad entry stops the run and does not merely end the gate. */
    cleanup_policy struct policy parsed = {0};
    bool ready = policy_parse(&parsed, options->policy, err) == 0 &&
                 address_list_own(&setup.own_addresses, err) == 0 &&
                 (!uses_network || add_proxy_settings(&setup, err) == 0) &&
                 read_system_roots(gate, &setup, err) == 0;
    gate->setup = record_to_json(&gate_setup_type, &setup);
    record_free(&gate_setup_type, &setup);
    return ready ? 0 : -1;
}

static int spawn(struct gate *gate, const char *program, struct error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_set(err, errno, "create a socket pair");
    gate->control_fd = pair[0];
    cleanup_fd int theirs = pair[1];
    const int fds[] = {PROCESS_NULL, PROCESS_LOG, PROCESS_LOG, [CONTROL_FD] = theirs};
    const struct process_spec spec = {
        .argv = (const char *const[]){program, NULL}, .fds = fds, .fd_count = COUNT_OF(fds)};
    return jail_spawn(&gate->process, &(struct jail){.role = JAIL_GATE}, &spec, err);
}

/* A gate that fails in any way is ended, so that no guest has a network that nobody records. */
static void fail_gate(struct gate *gate, const struct error *cause)
{
    cleanup_free char *output = process_log(&gate->process, LOG_QUOTE_MAX);
    error_format(&gate->failure, 0, "the gate failed: %s", *output ? output : cause->message);
    process_stop(&gate->process);
    gate->failed = true;
    if (gate->started)
        log_warning("%s; the sandbox has no network from now on", gate->failure.message);
}

/* Takes over `command`. */
static void send_command(struct gate *gate, json_t *command, int passed_fd)
{
    struct error err;
    if (!gate->failed &&
        control_send(gate->control_fd, command, passed_fd, deadline_in(ANSWER_WAIT_MS), &err) < 0)
        fail_gate(gate, &err);
    json_decref(command);
}

/* Returns a new value, or NULL once the gate has failed. */
static json_t *receive_answer(struct gate *gate)
{
    struct error err;
    json_t *answer = NULL;
    if (!gate->failed &&
        control_receive(&answer, NULL, gate->control_fd, deadline_in(ANSWER_WAIT_MS), &err) < 0)
        fail_gate(gate, &err);
    return answer;
}

static json_t *call_gate(struct gate *gate, json_t *command, int passed_fd)
{
    send_command(gate, command, passed_fd);
    return receive_answer(gate);
}

int gate_start(struct gate **out, const struct gate_options *options, struct error *err)
{
    CLEANUP(gate_stop_at) struct gate *gate = xmalloc(sizeof *gate);
    *gate = (struct gate){
        .lock = PTHREAD_MUTEX_INITIALIZER, .control_fd = -1, .system_roots.max = 2 * MIB};
    if (prepare_setup(gate, options, err) < 0)
        return -1;
    if (spawn(gate, options->program, err) < 0)
        return error_wrap(err, "start the gate");
    /* Do not wait for the answer, so that the gate makes its CA while the first VM starts. */
    send_command(gate, TAKE(gate->setup), -1);
    *out = TAKE(gate);
    return 0;
}

static int await_start(struct gate *gate, struct error *err)
{
    cleanup_json json_t *hello = gate->started ? NULL : receive_answer(gate);
    if (hello) {
        cleanup_free char *pem = xasprintf("%s%s", text_or(json_text_at(hello, "ca"), ""),
                                           buf_text(&gate->system_roots));
        gate->started = greeting_init(&gate->greeting, pem, err) == 0;
        if (!gate->started)
            fail_gate(gate, err);
    }
    if (gate->started)
        return 0;
    *err = gate->failure;
    return -1;
}

static void collect(struct gate_link *link, const char *verb)
{
    struct gate *gate = link->gate;
    cleanup_json json_t *answer =
        call_gate(gate, json_pack("{sssI}", "do", verb, "link", (json_int_t)link->id), -1);
    CLEANUP(network_log_free) struct network_log records = {0};
    struct error err;
    if (answer && record_from_json(&gate_records_type, &records, answer, &err) < 0)
        fail_gate(gate, &err);
    list_each (record, &records) {
        network_log_add(&link->untaken, record);
        network_log_add(&gate->totals, record);
    }
}

static bool has_failed(struct gate *gate)
{
    if (!gate->failed && process_has_ended(&gate->process))
        fail_gate(gate, &(struct error){.message = "it ended"});
    return gate->failed;
}

static void report(struct gate *gate, const struct network_log *records, struct network_log *out)
{
    static char host[] = "(gate)";
    static char reason[] = REASON_GATE_FAILED;
    list_each (record, records)
        network_log_add(out, record);
    if (has_failed(gate))
        network_log_add(out, &(struct network_record){.host = host, .reason = reason});
}

void gate_totals(struct gate *gate, struct network_log *out)
{
    LOCK_SCOPE(&gate->lock);
    list_each (link, &gate->links)
        collect(*link, "take");
    report(gate, &gate->totals, out);
}

/* Takes over `command`. Returns a new value, or NULL with `err` set. */
static json_t *ask_gate(struct gate *gate, json_t *command, struct error *err)
{
    cleanup_json json_t *owned = command;
    LOCK_SCOPE(&gate->lock);
    json_t *answer = await_start(gate, err) < 0 ? NULL : call_gate(gate, TAKE(owned), -1);
    if (!answer)
        *err = gate->failure;
    return answer;
}

int gate_recorded_downloads(struct gate *gate, struct strings *out, struct error *err)
{
    cleanup_json json_t *answer = ask_gate(gate, json_pack("{ss}", "do", "recorded"), err);
    const json_t *downloads = json_at(answer, "downloads");
    for (size_t i = 0; i < json_array_size(downloads); i++)
        strings_add(out, text_or(json_string_value(json_array_get(downloads, i)), ""));
    list_sort(out, text_compare_at);
    if (json_array_size(downloads) >= GATE_DOWNLOADS_MAX)
        log_warning("the record of downloads is full at %d, so a private repository's change may "
                    "be refused the rest; list the busiest hosts under network.allow",
                    GATE_DOWNLOADS_MAX);
    return answer ? 0 : -1;
}

int gate_add_downloads(struct gate *gate, const struct strings *downloads, struct error *err)
{
    json_t *digests = json_array();
    /* A damaged list must not make a message that is too long, which would end the gate. */
    list_each (download, downloads)
        if (strlen(*download) == DOWNLOAD_DIGITS && json_array_size(digests) < GATE_DOWNLOADS_MAX &&
            strspn(*download, "0123456789abcdef") == DOWNLOAD_DIGITS)
            json_array_append_new(digests, json_text(*download));
    cleanup_json json_t *answer =
        ask_gate(gate, json_pack("{ssso}", "do", "add", "downloads", digests), err);
    return answer ? 0 : -1;
}

int gate_verdict(bool *permitted, struct gate *gate, const char *address, bool private,
                 struct error *err)
{
    cleanup_json json_t *answer = ask_gate(
        gate, json_pack("{sssssb}", "do", "verdict", "address", address, "private", private), err);
    if (!answer)
        return -1;
    if (!json_is_boolean(json_at(answer, "permitted")))
        return error_set(err, 0, "the gate gave no verdict on %s", address);
    *permitted = json_true_at(answer, "permitted");
    return 0;
}

void gate_stop(struct gate *gate)
{
    process_stop(&gate->process);
    fd_close(&gate->control_fd);
    json_decref(gate->setup);
    buf_free(&gate->system_roots);
    greeting_free(&gate->greeting);
    network_log_free(&gate->totals);
    free(gate->links.items);
    free(gate);
}

int gate_attach(struct gate_link **out, struct buf *greeting, struct gate *gate, int fd,
                struct error *err)
{
    LOCK_SCOPE(&gate->lock);
    struct mark mark;
    if (await_start(gate, err) < 0 || random_bytes(&mark, sizeof mark, err) < 0)
        return -1;
    greeting_write(greeting, &gate->greeting, &mark);
    if (greeting->overflowed)
        return error_set(err, EMSGSIZE, "greet the guest");

    struct gate_link *link = *list_add(&gate->links) = xmalloc(sizeof *link);
    *link = (struct gate_link){.gate = gate, .id = ++gate->last_id};
    json_t *bytes = json_array();
    for (size_t i = 0; i < FRAME_MARK_SIZE; i++)
        json_array_append_new(bytes, json_integer(mark.bytes[i]));
    json_decref(call_gate(
        gate, json_pack("{sssIso}", "do", "attach", "link", (json_int_t)link->id, "mark", bytes),
        fd));
    *out = link;
    return 0;
}

void gate_set_learned_access(struct gate_link *link, enum learned_access access)
{
    LOCK_SCOPE(&link->gate->lock);
    json_t *command =
        json_pack("{sssIsi}", "do", "learned", "link", (json_int_t)link->id, "access", (int)access);
    json_decref(call_gate(link->gate, command, -1));
}

void gate_take(struct gate_link *link, struct network_log *out)
{
    LOCK_SCOPE(&link->gate->lock);
    collect(link, "take");
    report(link->gate, &link->untaken, out);
    network_log_free(&link->untaken);
}

void gate_detach(struct gate_link *link)
{
    struct gate *gate = link->gate;
    LOCK_SCOPE(&gate->lock);
    collect(link, "detach");
    for (size_t i = 0; i < gate->links.count; i++)
        if (gate->links.items[i] == link)
            gate->links.items[i] = gate->links.items[--gate->links.count];
    network_log_free(&link->untaken);
    free(link);
}
