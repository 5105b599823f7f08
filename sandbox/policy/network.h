/* What a guest may reach, and the record of what it tried. */
#pragma once

#include "base/error.h"
#include "base/record.h"
#include "sandbox/policy/credential.h"

/* Entries are `host`, `host:port` or `*.domain`. */
struct network_policy {
    struct strings allow;   /* downloads only */
    struct strings tunnel;  /* opaque TLS both ways */
    struct strings private; /* may resolve to a private address */
    /* Downloads from hosts that no person chose. Such a host may serve strangers, who can read what
     * is sent to it. So only a box that asks gets these (box_set_learned_access), and the guest's
     * logins never reach them. */
    struct strings learned;
    struct credentials credentials; /* these allow nothing by themselves */
    /* Also allows downloads from any name with a public address, and from the hosts in `private`,
     * and opens no tunnel. It is for a VM that runs no untrusted code, so no setting maps to it. */
    bool learning;
};

/* What one VM may ask of the `learned` hosts. */
enum learned_access {
    LEARNED_CLOSED,
    LEARNED_RECORDED, /* only what its gate has recorded or been given */
    LEARNED_OPEN,
    LEARNED_RECORDING, /* open, and the gate records each request: for trusted code only */
};

/* Whether any request at all can be allowed. */
bool network_policy_grants_any(const struct network_policy *policy);

/* Refuses a malformed or too broad entry, saying what to write instead. Logs a warning for a
 * wildcard on a public suffix. */
MUST_CHECK int network_entry_check(const char *entry, struct error *err);

/* Refusals, as `x-deny-reason` names them. */
#define REASON_HOST "host_not_allowed"
#define REASON_LEARNED "host_only_learned"
#define REASON_UNRECORDED "url_not_recorded"
#define REASON_ADDRESS "address_not_allowed"
#define REASON_METHOD "method_not_allowed"
#define REASON_LIMIT "limit_exceeded"
#define REASON_ECHO "credential_in_reply"
/* Other records that are not `allowed`. */
#define REASON_TUNNEL "tunnel_not_tls"   /* closed: no ClientHello that names the host */
#define REASON_MALFORMED "bad_request"   /* not HTTP, or the client distrusts the run's CA */
#define REASON_GATE_FAILED "gate_failed" /* the guest has had no network since */
#define REASON_BREACH "breach"           /* a sealed gate's policy passed more than its canary */
/* Notes on records that are `allowed`. */
#define REASON_PROXIED "via_proxy" /* so address checks were the company proxy's */
#define REASON_UPSTREAM "upstream_failed"
#define REASON_SERVER_ERROR "server_error"   /* it answered 408, 429 or 5xx */
#define REASON_LOGIN_DROPPED "login_dropped" /* a learned host refused a request without it */

/* Stands for the refused hosts past the most that are recorded by name. */
#define NETWORK_OTHER_HOSTS "(others)"

/* All decisions with one host, port and outcome. */
struct network_record {
    char *host;
    int64_t port;
    bool allowed;
    char *reason; /* NULL, an x-deny-reason value, or a note such as gate_failed */
    int64_t requests;
    int64_t bytes_up;
    int64_t bytes_down;
};

struct network_log {
    struct network_record *items;
    size_t count;
};

extern const struct record_type network_record_type;

/* Adds a copy, or adds its counts to the record with the same host, port and outcome. */
void network_log_add(struct network_log *log, const struct network_record *record);
void network_log_free(struct network_log *log);
bool network_log_has(const struct network_log *log, const char *reason);
/* Whether a request failed for a reason that may be gone at the next attempt. */
bool network_log_has_outage(const struct network_log *log);
/* Adds the `allow` entry (`host`, or `host:port`) of each destination that was allowed and that
 * answered. `entries` ends up sorted, and gains no entry twice. */
void network_log_hosts(struct strings *entries, const struct network_log *log);
/* A new string: for a refusal, the line of configuration that would allow it, or why none can. */
NEVER_NULL char *network_remedy(const struct network_record *record);
