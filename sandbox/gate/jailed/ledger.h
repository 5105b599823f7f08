/* The run's allowances, and each VM's record of decisions. Any thread may call these. */
#pragma once

#include "sandbox/gate/gate.h"

#include <pthread.h>
#include <stdatomic.h>

enum allowance {
    ALLOWANCE_STREAMS,
    ALLOWANCE_REQUESTS,
    ALLOWANCE_UP,
    ALLOWANCE_DOWN,
    ALLOWANCE_HELD, /* request bodies in memory at once */

    ALLOWANCE_COUNT
};

enum { LEDGER_REFUSED_NAMES_MAX = 256 };

struct gate_ledger {
    pthread_mutex_t lock;
    struct gate_limits limits;
    int64_t left[ALLOWANCE_COUNT];
    struct strings wildcard_names;
    struct strings refused_names;
};

/* One VM's decisions that the runner has not taken yet. It is closed when the VM is detached. */
struct account {
    struct network_log log;
    bool closed;
    _Atomic enum learned_access learned_access;
};

/* Limits of zero become the defaults. */
void ledger_init(struct gate_ledger *ledger, const struct gate_limits *limits);
void ledger_free(struct gate_ledger *ledger);

/* Takes all of `amount`, or nothing. */
MUST_CHECK bool ledger_spend(struct gate_ledger *ledger, enum allowance allowance, size_t amount);
void ledger_refund(struct gate_ledger *ledger, enum allowance allowance, size_t amount);
/* Looking up a name sends it to its domain's DNS servers, so a guest could leak data in the names
 * under a wildcard. This limits how many different ones a run may use. */
MUST_CHECK bool ledger_admit_wildcard_name(struct gate_ledger *ledger, const char *name);

/* Returns false once the account is closed. The caller must then stop the traffic, because it could
 * no longer be reported. */
bool ledger_note(struct gate_ledger *ledger, struct account *account,
                 const struct network_record *record);
/* Gives the caller what was noted since the last call. */
struct network_log ledger_take(struct gate_ledger *ledger, struct account *account, bool and_close);
