#include "sandbox/gate/jailed/connection.h"

int gate_state_init(struct gate_state *out, const json_t *setup, struct error *err)
{
    *out = (struct gate_state){.recorded = recorded_new(), .roots_lock = PTHREAD_MUTEX_INITIALIZER};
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
    recorded_free(&state->recorded);
    ledger_free(&state->ledger);
    policy_free(&state->policy);
    record_free(&gate_setup_type, &state->setup);
}

struct deadline connection_idle_deadline(const struct connection *connection)
{
    return deadline_in(connection->state->ledger.limits.idle_ms);
}

enum learned_access connection_access(const struct connection *connection)
{
    return connection->grant.learned ? connection->account->learned_access : LEARNED_OPEN;
}

static bool add_record(const struct connection *connection, struct network_record record,
                       const char *reason)
{
    record.host = (char *)connection->host.text; /* the ledger only copies these */
    record.reason = (char *)reason;
    record.port = connection->port;
    return ledger_note(&connection->state->ledger, connection->account, &record);
}

void connection_note_refusal(const struct connection *connection, const char *reason)
{
    add_record(connection, (struct network_record){.requests = 1}, reason);
}

bool connection_note_traffic(const struct connection *connection, const char *note, size_t requests,
                             size_t up, size_t down)
{
    return add_record(connection,
                      (struct network_record){.allowed = true,
                                              .requests = (int64_t)requests,
                                              .bytes_up = (int64_t)up,
                                              .bytes_down = (int64_t)down},
                      note);
}

bool connection_spend(const struct connection *connection, enum allowance allowance, size_t amount)
{
    return ledger_spend(&connection->state->ledger, allowance, amount);
}
