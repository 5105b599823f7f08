#include "sandbox/gate/jailed/ledger.h"

#include "base/deadline.h"
#include "base/task.h"

#define HELD_MAX (64 * (int64_t)MIB)

static int64_t or_default(int64_t value, int64_t fallback)
{
    return value ? value : fallback;
}

void ledger_init(struct gate_ledger *ledger, const struct gate_limits *limits)
{
    struct gate_limits effective = {
        .streams = or_default(limits->streams, 1024),
        .requests = or_default(limits->requests, 200000),
        .bytes_up = or_default(limits->bytes_up, 32 * (int64_t)MIB),
        .bytes_down = or_default(limits->bytes_down, 64 * (int64_t)(1024 * MIB)),
        .wildcard_names = or_default(limits->wildcard_names, 128),
        .connect_ms = or_default(limits->connect_ms, 30 * SECOND_MS),
        .idle_ms = or_default(limits->idle_ms, 5 * MINUTE_MS),
    };
    *ledger = (struct gate_ledger){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .limits = effective,
        .left = {[ALLOWANCE_STREAMS] = effective.streams,
                 [ALLOWANCE_REQUESTS] = effective.requests,
                 [ALLOWANCE_UP] = effective.bytes_up,
                 [ALLOWANCE_DOWN] = effective.bytes_down,
                 [ALLOWANCE_HELD] = HELD_MAX},
    };
}

void ledger_free(struct gate_ledger *ledger)
{
    strings_free(&ledger->wildcard_names);
    strings_free(&ledger->refused_names);
}

bool ledger_spend(struct gate_ledger *ledger, enum allowance allowance, size_t amount)
{
    LOCK_SCOPE(&ledger->lock);
    if ((int64_t)amount > ledger->left[allowance])
        return false;
    ledger->left[allowance] -= (int64_t)amount;
    return true;
}

void ledger_refund(struct gate_ledger *ledger, enum allowance allowance, size_t amount)
{
    LOCK_SCOPE(&ledger->lock);
    ledger->left[allowance] += (int64_t)amount;
}

static bool admit(struct strings *names, const char *name, size_t max)
{
    if (strings_contain(names, name))
        return true;
    if (names->count >= max)
        return false;
    strings_add(names, name);
    return true;
}

bool ledger_admit_wildcard_name(struct gate_ledger *ledger, const char *name)
{
    LOCK_SCOPE(&ledger->lock);
    return admit(&ledger->wildcard_names, name, (size_t)ledger->limits.wildcard_names);
}

bool ledger_note(struct gate_ledger *ledger, struct account *account,
                 const struct network_record *record)
{
    static char other_hosts[] = NETWORK_OTHER_HOSTS;
    LOCK_SCOPE(&ledger->lock);
    if (account->closed)
        return false;
    struct network_record kept = *record;
    if (!record->allowed) {
        cleanup_free char *name = xasprintf("%s %lld", record->host, (long long)record->port);
        if (!admit(&ledger->refused_names, name, LEDGER_REFUSED_NAMES_MAX)) {
            kept.host = other_hosts;
            kept.port = 0;
        }
    }
    network_log_add(&account->log, &kept);
    return true;
}

struct network_log ledger_take(struct gate_ledger *ledger, struct account *account, bool and_close)
{
    LOCK_SCOPE(&ledger->lock);
    struct network_log taken = account->log;
    account->log = (struct network_log){0};
    account->closed |= and_close;
    return taken;
}
