/* One connection from a guest, with all that is needed to judge and record it. */
#pragma once

#include "sandbox/gate/client.h"
#include "sandbox/gate/control.h"
#include "sandbox/gate/ledger.h"
#include "sandbox/policy/policy.h"

/* What the whole run shares. */
struct gate_state {
    struct gate_setup setup;
    struct policy policy;
    struct ledger ledger;
    struct terminator terminator;
    pthread_mutex_t roots_lock;
    X509_STORE *roots; /* for real servers; loaded when the first is met */
};

MUST_CHECK int gate_state_init(struct gate_state *out, const json_t *setup, struct error *err);
void gate_state_free(struct gate_state *state);

struct visit {
    struct gate_state *state;
    struct account *account;
    struct stream *stream;
    struct host host;
    int port;
    struct grant grant;
    bool tls;
};

struct deadline visit_idle_deadline(const struct visit *visit);
/* Records one request that was not let through. */
void visit_note_refusal(const struct visit *visit, const char *reason);
/* Records allowed traffic. `note` may be NULL. False once the VM is detached. */
bool visit_note_traffic(const struct visit *visit, const char *note, size_t requests, size_t up,
                        size_t down);
MUST_CHECK bool visit_spend(const struct visit *visit, enum allowance allowance, size_t amount);
