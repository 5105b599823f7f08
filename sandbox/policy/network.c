#include "sandbox/policy/network.h"

#include "base/log.h"
#include "base/text.h"
#include "sandbox/policy/address.h"
#include "sandbox/policy/name.h"

#include <stdlib.h>
#include <string.h>

enum { SSH_PORT = 22 };

static const struct field network_record_fields[] = {
    FIELD(struct network_record, host, FIELD_TEXT, .required = true),
    FIELD(struct network_record, port, FIELD_INTEGER),
    FIELD(struct network_record, allowed, FIELD_BOOL),
    FIELD(struct network_record, reason, FIELD_TEXT),
    FIELD(struct network_record, requests, FIELD_INTEGER),
    FIELD(struct network_record, bytes_up, FIELD_INTEGER),
    FIELD(struct network_record, bytes_down, FIELD_INTEGER),
};
const struct record_type network_record_type =
    RECORD_TYPE(struct network_record, network_record_fields);

void network_log_add(struct network_log *log, const struct network_record *record)
{
    list_each (known, log) {
        if (known->port == record->port && known->allowed == record->allowed &&
            text_equal(known->host, record->host) && text_equal(known->reason, record->reason)) {
            known->requests += record->requests;
            known->bytes_up += record->bytes_up;
            known->bytes_down += record->bytes_down;
            return;
        }
    }
    record_copy(&network_record_type, list_add(log), record);
}

void network_log_free(struct network_log *log)
{
    list_each (record, log)
        record_free(&network_record_type, record);
    free(log->items);
    *log = (struct network_log){0};
}

bool network_log_has(const struct network_log *log, const char *reason)
{
    list_each (record, log)
        if (text_equal(record->reason, reason))
            return true;
    return false;
}

bool network_log_has_outage(const struct network_log *log)
{
    return network_log_has(log, REASON_UPSTREAM) || network_log_has(log, REASON_SERVER_ERROR) ||
           network_log_has(log, REASON_GATE_FAILED) || network_log_has(log, REASON_LIMIT);
}

/* The shortest entry that matches the host and port. */
static char *entry_for(const char *host, int64_t port)
{
    return authority_print(host, port_is_web(port) ? 0 : (int)port);
}

void network_log_hosts(struct strings *entries, const struct network_log *log)
{
    list_each (record, log) {
        cleanup_free char *entry = entry_for(record->host, record->port);
        if (record->allowed && record->bytes_down > 0 && !strings_contain(entries, entry))
            strings_add(entries, entry);
    }
    list_sort(entries, text_compare_at);
}

bool network_policy_grants_any(const struct network_policy *policy)
{
    return policy->learning ||
           policy->allow.count + policy->tunnel.count + policy->learned.count > 0;
}

int network_entry_check(const char *entry, struct error *err)
{
    struct entry parsed;
    if (entry_parse(&parsed, entry, err) < 0)
        return -1;
    if (entry_is_public_suffix(&parsed))
        log_warning("the network entry \"%s\" covers names that anyone can register, so code under "
                    "review could send data to its author; list the hosts that you need",
                    entry);
    return 0;
}

static char *remedy_for_destination(const struct network_record *record)
{
    if (text_equal(record->host, NETWORK_OTHER_HOSTS))
        return xstrdup("more hosts were refused than can be listed; each reply named its remedy");
    struct host host = host_parse(record->host, strlen(record->host));
    if (host.kind == HOST_INVALID || host.kind == HOST_NUMERIC || record->port > UINT16_MAX)
        return xstrdup("no setting allows this: it is neither a host name nor a plain address");
    enum address_class class =
        host.kind == HOST_ADDRESS ? address_classify_text(host.text, NULL) : ADDRESS_PUBLIC;
    if (class == ADDRESS_FORBIDDEN)
        return xstrdup("no setting allows link-local and cloud metadata addresses");

    if (record->port == SSH_PORT)
        return xstrdup("no setting allows SSH; use an https:// URL, and allow its host");

    cleanup_free char *entry = entry_for(host.text, record->port);
    if (text_equal(record->reason, REASON_METHOD))
        return xasprintf("allowed hosts are download-only; to permit uploads, the operator's "
                         "settings need network: {tunnel: [\"%s\"]}",
                         entry);
    if (text_equal(record->reason, REASON_LEARNED))
        return xasprintf("a learned host is open only to the project's own steps and checks; to "
                         "open it to a model's commands, whose URLs could carry source to it, add "
                         "network: {allow: [\"%s\"]}",
                         entry);
    if (text_equal(record->reason, REASON_UNRECORDED))
        return xasprintf("a private repository's change gets from a learned host only what the "
                         "default branch fetched; download it in `install`, or, though URLs could "
                         "then carry source to it, add network: {allow: [\"%s\"]}",
                         entry);
    if (text_equal(record->reason, REASON_LOGIN_DROPPED))
        return xasprintf("a learned host does not get the VM's own login; give it to the gate as "
                         "`network.credentials`, or add network: {allow: [\"%s\"]}",
                         entry);
    if (class == ADDRESS_PRIVATE)
        return xasprintf(
            "the operator's settings need network: {allow: [\"%s\"], private: [\"%s\"]}", entry,
            entry);
    if (host.kind == HOST_NAME && text_equal(record->reason, REASON_ADDRESS))
        return xasprintf(
            "it resolves to an address that is not public; unless that is link-local or cloud "
            "metadata, the operator's settings can allow it with network: {private: [\"%s\"]}",
            entry);
    return xasprintf("to allow it, add network: {allow: [\"%s\"]}", entry);
}

char *network_remedy(const struct network_record *record)
{
    static const struct {
        const char *reason;
        const char *text;
    } fixed[] = {
        {REASON_LIMIT,
         "no setting allows this: it is past one of the gate's limits (docs/limits.md)"},
        {REASON_ECHO, "no setting allows this: the reply quoted the operator's credential, or was "
                      "compressed so that the gate could not tell"},
        {REASON_TUNNEL, "a tunnel carries only TLS whose server name is the host, without "
                        "encrypted ClientHello; for plain HTTP, list the host under network.allow"},
        {REASON_MALFORMED, "the client did not speak HTTP/1.1, or does not trust the CA in "
                           "$SSL_CERT_FILE; other protocols over TLS need network.tunnel"},
        {REASON_GATE_FAILED,
         "the gate stopped, and the sandbox had no network from then on; run again"},
        {REASON_BREACH, "the policy passed a destination that it should have refused"},
        {REASON_PROXIED, "sent through the company proxy, which made the address checks"},
        {REASON_UPSTREAM,
         "allowed, but the server could not be reached or verified, or its reply broke off; a 502 "
         "or 504 reply says why"},
        {REASON_SERVER_ERROR, "allowed, but the server was busy or failed; run again"},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (text_equal(record->reason, fixed[i].reason))
            return xstrdup(fixed[i].text);
    if (record->allowed && !text_equal(record->reason, REASON_LOGIN_DROPPED))
        return xstrdup("allowed");
    return remedy_for_destination(record);
}
