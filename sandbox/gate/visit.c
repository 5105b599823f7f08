#include "sandbox/gate/visit.h"

int gate_state_init(struct gate_state *out, const json_t *setup, struct error *err)
{
    *out = (struct gate_state){.roots_lock = PTHREAD_MUTEX_INITIALIZER};
    if (record_from_json(&gate_setup_type, &out->setup, setup, err) < 0 ||
        policy_parse(&out->policy, &out->setup.policy, err) < 0 ||
        terminator_create(&out->terminator, err) < 0) {
        gate_state_free(out);
        return -1;
    }
    ledger_init(&out->ledger, &out->setup.limits);
    return 0;
}

void gate_state_free(struct gate_state *state)
{
    X509_STORE_free(state->roots);
    terminator_free(&state->terminator);
    ledger_free(&state->ledger);
    policy_free(&state->policy);
    record_free(&gate_setup_type, &state->setup);
}

struct deadline visit_idle_deadline(const struct visit *visit)
{
    return deadline_in(visit->state->ledger.limits.idle_ms);
}

static bool add_record(const struct visit *visit, struct network_record record, const char *reason)
{
    record.host = (char *)visit->host.text; /* the ledger only copies these */
    record.reason = (char *)reason;
    record.port = visit->port;
    return ledger_note(&visit->state->ledger, visit->account, &record);
}

void visit_note_refusal(const struct visit *visit, const char *reason)
{
    add_record(visit, (struct network_record){.requests = 1}, reason);
}

bool visit_note_traffic(const struct visit *visit, const char *note, size_t requests, size_t up,
                        size_t down)
{
    return add_record(visit,
                      (struct network_record){.allowed = true,
                                              .requests = (int64_t)requests,
                                              .bytes_up = (int64_t)up,
                                              .bytes_down = (int64_t)down},
                      note);
}

bool visit_spend(const struct visit *visit, enum allowance allowance, size_t amount)
{
    return ledger_spend(&visit->state->ledger, allowance, amount);
}
