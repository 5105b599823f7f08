#include "base/text.h"
#include "runner/render/render.h"

char *render_json(const json_t *value)
{
    cleanup_free char *text = json_print(value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    /* Actions reads `##[` as a command anywhere in a line. In JSON it can only be in a string. */
    cleanup_free char *inert = text_replace(text, "##[", "##\\u005b");
    return xasprintf("%s\n", inert);
}

char *render_report_json(const struct outcome *outcome)
{
    struct report shown = *outcome->report;
    shown.status = outcome->status;
    shown.reason = outcome->reason;
    shown.caveats = outcome->caveats;
    json_t *blocks = field_to_json(&(struct field){.kind = FIELD_STRINGS}, &outcome->blocks);
    cleanup_json json_t *json =
        json_pack("{sI ss so}", "schema", (json_int_t)shown.schema, "verdict",
                  verdict_names[outcome->verdict], "blocks", blocks);
    json_object_update_new(json, json_hide_secrets(record_to_json(&report_type, &shown)));
    return render_json(json);
}
