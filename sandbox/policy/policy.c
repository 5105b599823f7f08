#include "sandbox/policy/policy.h"

#include <stdlib.h>

static int parse_list(struct entries *out, const char *key, const struct strings *list,
                      struct error *err)
{
    list_each (text, list)
        if (entry_parse(list_add(out), *text, err) < 0)
            return error_wrap(err, "network.%s", key);
    return 0;
}

int policy_parse(struct policy *out, const struct network_policy *lists, struct error *err)
{
    *out = (struct policy){.learning = lists->learning};
    if (parse_list(&out->allow, "allow", &lists->allow, err) == 0 &&
        parse_list(&out->tunnel, "tunnel", &lists->tunnel, err) == 0 &&
        parse_list(&out->private, "private", &lists->private, err) == 0 &&
        parse_list(&out->learned, "learned", &lists->learned, err) == 0)
        return 0;
    policy_free(out);
    return -1;
}

void policy_free(struct policy *policy)
{
    free(policy->allow.items);
    free(policy->tunnel.items);
    free(policy->private.items);
    free(policy->learned.items);
    *policy = (struct policy){0};
}

static bool is_listed(const struct entries *entries, const struct host *host, int port,
                      bool *by_name)
{
    bool found = false;
    list_each (entry, entries) {
        if (entry_matches_host(entry, host) && entry_matches_port(entry, port)) {
            found = true;
            *by_name |= !entry->wildcard;
        }
    }
    return found;
}

struct grant policy_grant(const struct policy *policy, const struct host *host, int port)
{
    bool by_name = false;
    struct grant grant = {0};
    grant.download = is_listed(&policy->allow, host, port, &by_name);
    grant.tunnel = is_listed(&policy->tunnel, host, port, &by_name);
    grant.learned = is_listed(&policy->learned, host, port, &by_name) && !grant.download;
    grant.download |= grant.learned;
    if (policy->learning) {
        bool is_private = is_listed(&policy->private, host, port, &by_name);
        bool is_web = host->kind == HOST_NAME && port_is_web(port);
        grant = (struct grant){.download = grant.download || grant.tunnel || is_private || is_web};
    }
    if (!grant.download && !grant.tunnel)
        return grant;
    grant.unnamed = !by_name;
    grant.private = policy_is_private(policy, host, port);
    return grant;
}

bool policy_is_private(const struct policy *policy, const struct host *host, int port)
{
    /* `private` opens no port itself, so with none given it covers those that the host has. */
    list_each (entry, &policy->private)
        if (entry_matches_host(entry, host) && (!entry->port || entry->port == port))
            return true;
    return false;
}

const char *policy_refusal(const struct host *host)
{
    return host->kind == HOST_ADDRESS || host->kind == HOST_NUMERIC ? REASON_ADDRESS : REASON_HOST;
}

bool policy_permits_address(enum address_class class, bool private)
{
    return class == ADDRESS_PUBLIC || (class == ADDRESS_PRIVATE && private);
}
