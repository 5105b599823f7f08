/* What the lists grant. It does no I/O: a name is judged before anything looks it up. */
#pragma once

#include "sandbox/policy/address.h"
#include "sandbox/policy/name.h"
#include "sandbox/policy/network.h"

struct entries {
    struct entry *items;
    size_t count;
};

struct policy {
    struct entries allow;
    struct entries tunnel;
    struct entries private;
    struct entries learned;
    bool learning;
};

/* For one host and port. All false is a refusal. */
struct grant {
    bool download;
    bool tunnel;
    bool private;
    bool learned; /* `download` is granted by nothing but `learned` */
    bool unnamed; /* no entry names the host itself: a wildcard or learning allows it */
};

MUST_CHECK int policy_parse(struct policy *out, const struct network_policy *lists,
                            struct error *err);
void policy_free(struct policy *policy);
#define cleanup_policy CLEANUP(policy_free)

struct grant policy_grant(const struct policy *policy, const struct host *host, int port);
/* Whether `private` covers the host and port. */
bool policy_is_private(const struct policy *policy, const struct host *host, int port);
/* The reason to give for a host that has no grant. */
const char *policy_refusal(const struct host *host);
bool policy_permits_address(enum address_class class, bool private);
