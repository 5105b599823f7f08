#include "runner/project/downloads.h"

#include "base/log.h"
#include "base/task.h"
#include "runner/project/shelf.h"
#include "sandbox/gate/gate.h"
#include "sandbox/image/image.h"

#include <time.h>

/* Each run adds to the record, so it starts anew after a week. */
struct record {
    int64_t since; /* seconds since 1970 */
    struct strings digests;
};

static const struct field fields[] = {
    FIELD(struct record, since, FIELD_INTEGER),
    FIELD(struct record, digests, FIELD_STRINGS),
};
static const struct record_type record_type = RECORD_TYPE(struct record, fields);

static struct digest key_of(const struct project *project)
{
    return hasher_finish(project_hasher(project, "downloads"));
}

static struct record load(const struct project *project)
{
    cleanup_json json_t *json = shelf_load(SHELF_BASELINE, key_of(project), IMAGE_FRESH_SECONDS);
    struct record record = {0};
    struct error ignored;
    if (json && record_from_json(&record_type, &record, json, &ignored) == 0 &&
        time(NULL) - record.since < IMAGE_FRESH_SECONDS)
        return record;
    record_free(&record_type, &record);
    return (struct record){.since = time(NULL)};
}

int downloads_load(const struct project *project, struct gate *gate, struct error *err)
{
    struct record record = load(project);
    int result = gate_add_downloads(gate, &record.digests, err);
    record_free(&record_type, &record);
    return result;
}

void downloads_save(const struct project *project, struct gate *gate)
{
    /* Another run may have added to it meanwhile, and the gate keeps each digest once. */
    struct record stored = load(project);
    struct record all = {.since = stored.since};
    struct error err;
    if (gate_add_downloads(gate, &stored.digests, &err) < 0 ||
        gate_recorded_downloads(gate, &all.digests, &err) < 0) {
        if (!cancelled())
            log_warning("cannot keep the default branch's downloads: %s", err.message);
    } else if (all.digests.count > stored.digests.count) {
        cleanup_json json_t *json = record_to_json(&record_type, &all);
        shelf_save(SHELF_BASELINE, key_of(project), json);
    }
    record_free(&record_type, &stored);
    record_free(&record_type, &all);
}
