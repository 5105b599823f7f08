#include "sandbox/network.h"

#include "base/text.h"

#include <stdlib.h>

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
