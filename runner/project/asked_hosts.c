#include "runner/project/asked_hosts.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/report/wording.h"

void asked_hosts_add(struct asked_hosts *asked, enum side side, const struct network_log *log,
                     bool is_whole)
{
    LOCK_SCOPE(&asked->lock);
    list_each (record, log)
        if (!text_equal(record->reason, REASON_GATE_FAILED))
            network_log_add(&asked->logs[side], record);
    asked->has_record[side] = true;
    asked->has_gap[side] |= !is_whole;
}

json_t *asked_hosts_to_json(struct asked_hosts *asked, enum side side)
{
    LOCK_SCOPE(&asked->lock);
    json_t *stored = json_array();
    list_each (record, &asked->logs[side])
        json_array_append_new(stored, record_to_json(&network_record_type, record));
    return stored;
}

void asked_hosts_add_json(struct asked_hosts *asked, enum side side, const json_t *stored)
{
    CLEANUP(network_log_free) struct network_log log = {0};
    struct error err;
    bool is_whole = json_is_array(stored);
    for (size_t i = 0; is_whole && i < json_array_size(stored); i++)
        is_whole = record_from_json(&network_record_type, list_add(&log), json_array_get(stored, i),
                                    &err) == 0;
    asked_hosts_add(asked, side, is_whole ? &log : &(struct network_log){0}, is_whole);
}

/* A warm cache can spare the base a download that the head makes. The default branch has asked for
 * each learned host all the same. */
static bool is_known(const struct asked_hosts *asked, const struct report *report,
                     const struct network_record *record)
{
    list_each (known, &asked->logs[SIDE_BASE])
        if (text_equal(known->host, record->host))
            return true;
    cleanup_free char *with_port = xasprintf("%s:%lld", record->host, (long long)record->port);
    const struct strings *learned = &report->environment.hosts;
    return strings_contain(learned, record->host) || strings_contain(learned, with_port);
}

void asked_hosts_report(const struct asked_hosts *asked, struct report *report)
{
    if (!asked->has_record[SIDE_BASE] || asked->has_gap[SIDE_BASE])
        return;
    cleanup_strings struct strings refused = {0};
    list_each (record, &asked->logs[SIDE_HEAD]) {
        if (is_known(asked, report, record))
            continue;
        strings_add_once(&report->new_hosts, record->host);
        if (!record->allowed)
            strings_add_once(&refused, record->host);
    }
    /* A model has read the project's own code, and someone trusted chose each allowed host. Only a
     * package that nobody read, asking for a host that nobody chose, is worth a caveat. */
    bool is_suspect = refused.count && report->dependencies.count;
    cleanup_free char *suspects = wording_names(&refused);
    cleanup_free char *all = wording_names(&report->new_hosts);
    if (is_suspect)
        report_caveat(report,
                      "With the changed dependencies, the install, build or tests asked for %s, "
                      "which the base's did not, and were refused. Find out which package did "
                      "that, and why.",
                      suspects);
    if (report->new_hosts.count > (is_suspect ? refused.count : 0))
        report_note(report,
                    "The head's install, build or tests asked for %s, which the base's did not.",
                    all);
}

void asked_hosts_free(struct asked_hosts *asked)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        network_log_free(&asked->logs[side]);
    pthread_mutex_destroy(&asked->lock);
}
