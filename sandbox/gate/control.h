/* The messages between the runner and the gate. Each is a length and then JSON, with at most one
 * descriptor.
 *
 * The runner sends the setup, and the gate answers {"ca": PEM}. Then, each with one answer:
 *   {"do": "attach", "link": N, "mark": [16 bytes]} and a descriptor  ->  {}
 *   {"do": "learned", "link": N, "access": N}                         ->  {}
 *   {"do": "add", "downloads": [...]}                                 ->  {}
 *   {"do": "recorded"}                                                ->  {"downloads": [...]}
 *   {"do": "take" or "detach", "link": N}                             ->  {"records": [...]}
 *   {"do": "verdict", "address": A, "private": B}                     ->  {"permitted": B} */
#pragma once

#include "base/deadline.h"
#include "base/record.h"
#include "sandbox/gate/gate.h"

enum { CONTROL_FD = 3 };
/* A recorded download is this many hex digits. */
enum { DOWNLOAD_DIGITS = 32 };

struct gate_setup {
    struct network_policy policy;
    struct gate_limits limits;
    int64_t canary_port;
    struct strings own_addresses;
    char *http_proxy; /* each of these may be NULL */
    char *https_proxy;
    char *no_proxy;
    char *extra_cas; /* PEM */
};

extern const struct record_type gate_setup_type;
/* A struct network_log, as {"records": [...]}. */
extern const struct record_type gate_records_type;

/* `passed_fd` is -1 for none. A cancelled caller still gets one second to finish either call,
 * because half a message would break the control socket for every thread. */
MUST_CHECK int control_send(int fd, const json_t *message, int passed_fd, struct deadline deadline,
                            struct error *err);
/* `passed_fd` may be NULL. The end of the stream is EPIPE. */
MUST_CHECK int control_receive(json_t **out, int *passed_fd, int fd, struct deadline deadline,
                               struct error *err);
