/* The runner's handle on glovebox-gate: one jailed process per run, and one link per VM.
 * Any thread may call these. A gate that dies is no error: its guests have no network from then
 * on, and the records say so. */
#pragma once

#include "base/buf.h"
#include "sandbox/policy/network.h"

/* A zero takes the default. All but the times are for the whole run. */
struct gate_limits {
    int64_t streams; /* open at once */
    int64_t requests;
    int64_t bytes_up;
    int64_t bytes_down;
    int64_t wildcard_names;
    int64_t connect_ms;
    int64_t idle_ms;
};

struct gate_options {
    const char *program; /* the path of glovebox-gate */
    const struct network_policy *policy;
    struct gate_limits limits;
    /* If set, the gate is sealed: it uses no proxy and no resolver, and connects only to this port
     * on 127.0.0.1, as GATE_CANARY_NAME. Whatever else passes the policy is recorded as a breach.
     */
    int canary_port;
};

#define GATE_CANARY_NAME "canary.glovebox.test"
#define GATE_GREETING_MAX (2 * MIB)

enum { GATE_DOWNLOADS_MAX = 100000 };

struct gate;
struct gate_link;

/* Starts the process and returns without waiting for it. Borrows nothing. */
MUST_CHECK int gate_start(struct gate **out, const struct gate_options *options, struct error *err);
/* Adds every decision of the run so far, and a gate_failed record if the gate died. */
void gate_totals(struct gate *gate, struct network_log *out);
/* Asks whether the gate would connect to this IP address for an allowed host. `private` says
 * whether that host may have a private address. Nothing is sent to the address. */
MUST_CHECK int gate_verdict(bool *permitted, struct gate *gate, const char *address, bool private,
                            struct error *err);
/* Adds all that LEARNED_RECORDING VMs have asked for and all that the gate was given, and sorts
 * `out`. The strings are digests, which may be stored: at most GATE_DOWNLOADS_MAX. */
MUST_CHECK int gate_recorded_downloads(struct gate *gate, struct strings *out, struct error *err);
/* Lets LEARNED_RECORDED VMs, also running ones, repeat stored downloads. A string that no gate
 * made allows nothing. */
MUST_CHECK int gate_add_downloads(struct gate *gate, const struct strings *downloads,
                                  struct error *err);
/* Detach every link first. */
void gate_stop(struct gate *gate);
DEFINE_CLEANUP(struct gate, gate_stop)

/* Gives the gate a copy of `fd`, the host's end of one VM's egress stream; close yours. It waits
 * for the gate to be up (some 20 ms after gate_start), so start the VMM first.
 * Appends to `greeting` what the guest's net_attach needs: the run's CA certificate, and
 * the mark that resynchronises the stream. */
MUST_CHECK int gate_attach(struct gate_link **out, struct buf *greeting, struct gate *gate, int fd,
                           struct error *err);
/* Sets what this VM may ask of the policy's `learned` hosts. They start closed. It holds from the
 * next request, on connections that are open too. */
void gate_set_learned_access(struct gate_link *link, enum learned_access access);
/* Adds this VM's decisions since the last call, or gate_failed. The gate records a decision before
 * it answers, so none that the guest has seen can arrive later. */
void gate_take(struct gate_link *link, struct network_log *out);
/* Ends the VM's streams. Decisions not yet taken stay in the totals. */
void gate_detach(struct gate_link *link);
DEFINE_CLEANUP(struct gate_link, gate_detach)
