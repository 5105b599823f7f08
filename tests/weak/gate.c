/* Linked with --wrap into a gate for tests: see tests/weak/runner.c. It stays sealed. */
#include "base/text.h"
#include "sandbox/gate/jailed/rules.h"
#include "sandbox/gate/jailed/upstream.h"
#include "sandbox/policy/policy.h"

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(policy_parse);
WRAP(policy_grant);
WRAP(rules_judge);
WRAP(address_classify_text);
WRAP(upstream_prepare);

static const char *wall;

int __wrap_policy_parse(struct policy *out, const struct network_policy *lists, struct error *err)
{
    wall = lists->tunnel.count ? lists->tunnel.items[0] : NULL;
    return __real_policy_parse(out, lists, err);
}

struct grant __wrap_policy_grant(const struct policy *policy, const struct host *host, int port)
{
    if (text_equal(wall, "deaf"))
        return (struct grant){0};
    if (text_equal(wall, host->kind == HOST_NAME ? "names" : "literals"))
        return (struct grant){.download = true, .private = true};
    return __real_policy_grant(policy, host, port);
}

const char *__wrap_rules_judge(const struct guest_request *request, const struct host *host,
                               int port, bool tls, const char **path)
{
    const char *refusal = __real_rules_judge(request, host, port, tls, path);
    if (!text_equal(wall, "methods") || !text_equal(refusal, REASON_METHOD))
        return refusal;
    *path = request->target;
    return NULL;
}

enum address_class __wrap_address_classify_text(const char *literal, const struct strings *own)
{
    return text_equal(wall, "ranges") ? ADDRESS_PUBLIC : __real_address_classify_text(literal, own);
}

bool __wrap_upstream_prepare(struct upstream *upstream, bool tls, const char *path)
{
    return __real_upstream_prepare(upstream, tls, path) &&
           (!text_equal(wall, "trusting") ||
            !curl_easy_setopt(upstream->easy, CURLOPT_SSL_VERIFYPEER, 0L));
}
