/* One connection from a guest, with all that is needed to judge and record it. */
#pragma once

#include "sandbox/gate/control.h"
#include "sandbox/gate/jailed/client.h"
#include "sandbox/gate/jailed/ledger.h"
#include "sandbox/gate/jailed/recorded.h"
#include "sandbox/policy/policy.h"

/* What the whole run shares. */
struct gate_state {
    struct gate_setup setup;
    struct policy policy;
    struct gate_ledger ledger;
    struct recorded recorded;
    struct terminator terminator;
    pthread_mutex_t roots_lock;
    X509_STORE *roots; /* for real servers; loaded at first use */
};

MUST_CHECK int gate_state_init(struct gate_state *out, const json_t *setup, struct error *err);
void gate_state_free(struct gate_state *state);

struct connection {
    struct gate_state *state;
    struct account *account;
    struct mux_stream *stream;
    struct host host;
    int port;
    struct grant grant;
    bool tls;
};

struct deadline connection_idle_deadline(const struct connection *connection);
/* What this VM may download from its host now. A written host is LEARNED_OPEN. */
enum learned_access connection_access(const struct connection *connection);
/* Records one request that was not let through. */
void connection_note_refusal(const struct connection *connection, const char *reason);
/* Records allowed traffic. `note` may be NULL. False once the VM is detached. */
bool connection_note_traffic(const struct connection *connection, const char *note, size_t requests,
                             size_t up, size_t down);
MUST_CHECK bool connection_spend(const struct connection *connection, enum allowance allowance,
                                 size_t amount);
