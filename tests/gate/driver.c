/* Both ends of the network without a VM, for tests and the benchmark. Each line of input is a
 * command, and gets one line of JSON.
 *
 *   gate_driver host GATE SETUP    attach FD | take FD | detach FD | totals | verdict ADDRESS |
 *                                  closed FD | recorded FD | open FD | recording FD (the learned
 *                                  hosts) | downloads [DIGEST,... to add]
 *   gate_driver guest              FD GREETING_IN_HEX, in a network namespace of its own */
#include "base/log.h"
#include "base/text.h"
#include "runner/net/http.h"
#include "sandbox/gate/control.h"
#include "sandbox/guest/net/loopback.h"
#include "sandbox/guest/net/net_thread.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FD_MAX = 1024 };

static struct error err;
static struct gate_link *links[FD_MAX];

static void require(int result)
{
    if (result >= 0)
        return;
    fprintf(stderr, "%s\n", err.message);
    _exit(2);
}

static void reply(json_t *value)
{
    cleanup_free char *text = json_print(value, JSON_ENCODE_ANY);
    puts(text);
    fflush(stdout);
    json_decref(value);
}

static json_t *attach(struct gate *gate, int fd)
{
    cleanup_buf struct buf greeting = {.max = GATE_GREETING_MAX};
    cleanup_buf struct buf hex = {.max = 2 * GATE_GREETING_MAX};
    require(gate_attach(&links[fd], &greeting, gate, fd, &err));
    close(fd);
    for (size_t i = 0; i < greeting.length; i++)
        buf_printf(&hex, "%02x", (unsigned char)greeting.data[i]);
    return json_text(buf_text(&hex));
}

static json_t *add_and_list_downloads(struct gate *gate, const char *digests)
{
    cleanup_strings struct strings given = {0};
    cleanup_strings struct strings all = {0};
    cleanup_free char *copy = xstrdup(digests);
    for (char *rest = copy; rest;)
        strings_add(&given, strsep(&rest, ","));
    require(gate_add_downloads(gate, &given, &err));
    require(gate_recorded_downloads(gate, &all, &err));
    json_t *list = json_array();
    list_each (digest, &all)
        json_array_append_new(list, json_text(*digest));
    return list;
}

static json_t *run_command(struct gate *gate, const char *verb, const char *argument)
{
    static const char *const accesses[] = {"closed", "recorded", "open", "recording", NULL};
    if (text_equal(verb, "downloads"))
        return add_and_list_downloads(gate, argument);
    CLEANUP(network_log_free) struct network_log log = {0};
    int64_t fd = 0;
    bool permitted;
    if (text_equal(verb, "verdict")) {
        require(gate_verdict(&permitted, gate, argument, false, &err));
        return json_boolean(permitted);
    }
    if (!text_to_integer(&fd, argument, 0, FD_MAX - 1))
        gate_totals(gate, &log);
    else if (text_equal(verb, "attach"))
        return attach(gate, (int)fd);
    else if (text_equal(verb, "take"))
        gate_take(links[fd], &log);
    else if (text_index(accesses, verb) >= 0)
        gate_set_learned_access(links[fd], (enum learned_access)text_index(accesses, verb));
    else
        gate_detach(TAKE(links[fd]));
    return record_to_json(&gate_records_type, &log);
}

static void be_host(const char *program, const char *setup_text)
{
    cleanup_json json_t *json = NULL;
    struct gate_setup setup = {0};
    struct gate *gate = NULL;
    require(http_setup(&err)); /* as the runner does: it makes the proxy's password a secret */
    require(json_parse(&json, setup_text, strlen(setup_text), &err));
    require(record_from_json(&gate_setup_type, &setup, json, &err));
    require(gate_start(
        &gate, &(struct gate_options){program, &setup.policy, setup.limits, (int)setup.canary_port},
        &err));
    record_free(&gate_setup_type, &setup);
    cleanup_free char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        char *rest = line;
        const char *verb = strsep(&rest, " \n");
        reply(run_command(gate, verb, text_or(strsep(&rest, "\n"), "")));
    }
    for (size_t fd = 0; fd < FD_MAX; fd++)
        gate_detach_at(&links[fd]);
    gate_stop(gate);
}

static void be_guest(void)
{
    cleanup_free char *line = NULL;
    size_t capacity = 0;
    /* A real guest has one listener for all ports, which needs BPF and so the machine's root. */
    static const uint16_t ports[] = {80, 443, 8443, 9443};
    int listeners[COUNT_OF(ports)];
    require(loopback_configure(&err));
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        require(listeners[i] = loopback_listen("::", ports[i], &err));
    require(net_thread_start(listeners, COUNT_OF(listeners), &err));
    while (getline(&line, &capacity, stdin) > 0) {
        char *hex;
        long length;
        struct parsed_greeting parsed;
        int fd = (int)strtol(line, &hex, 10);
        hex[strcspn(hex, "\n")] = '\0';
        unsigned char *greeting = OPENSSL_hexstr2buf(hex + 1, &length);
        require(greeting_parse(&parsed, greeting, (size_t)length, &err));
        require(net_thread_attach(fd, &parsed.head.mark, &err));
        OPENSSL_free(greeting);
        reply(json_true());
    }
}

int main(int argc, char **argv)
{
    json_setup();
    if (argc == 4)
        be_host(argv[2], argv[3]);
    else
        be_guest();
    return 0;
}
