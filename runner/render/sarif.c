/* The report as SARIF 2.1.0, for code scanning. */
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "runner/render/render.h"

#include <ctype.h>
#include <string.h>

#define SARIF_SCHEMA "https://json.schemastore.org/sarif-2.1.0.json"

/* There is one rule for each severity. */
static const char *const levels[] = {
    [SEVERITY_LOW] = "note",
    [SEVERITY_MEDIUM] = "warning",
    [SEVERITY_HIGH] = "error",
    [SEVERITY_CRITICAL] = "error",
};

static json_t *hidden_text(const char *text)
{
    cleanup_free char *hidden = secret_hide(text);
    return json_text(hidden);
}

/* In a message, `[text](target)` is a link and `{0}` a placeholder. */
PRINTF_LIKE(1, 2) static json_t *message(const char *format, ...)
{
    cleanup_free char *text = FORMAT_ARGUMENTS(format);
    cleanup_free char *hidden = secret_hide(text);
    cleanup_buf struct buf escaped = {.max = 2 * strlen(hidden)};
    for (const char *at = hidden; *at; at++) {
        if (*at == ']' && at[1] == '(')
            buf_add_char(&escaped, '\\');
        if (*at == '{' && isdigit((unsigned char)at[1]))
            buf_add_char(&escaped, '{');
        buf_add_char(&escaped, *at);
    }
    return json_pack("{so}", "text", json_text(buf_text(&escaped)));
}

static json_t *location(const char *path, json_t *region)
{
    cleanup_free char *hidden = secret_hide(path);
    cleanup_free char *uri = text_percent_encode(hidden, "-._~/");
    return json_pack("[{s{s{ss ss} so*}}]", "physicalLocation", "artifactLocation", "uri", uri,
                     "uriBaseId", "%SRCROOT%", "region", region);
}

static json_t *rules(void)
{
    json_t *list = json_array();
    for (int i = 0; severity_names[i]; i++)
        json_array_append_new(list, json_pack("{ss+ so s{ss}}", "id", "glovebox/",
                                              severity_names[i], "shortDescription",
                                              message("Fault of %s severity", severity_names[i]),
                                              "defaultConfiguration", "level", levels[i]));
    return list;
}

/* Deleted lines have no place in the head, so such a finding is on its file. */
static json_t *region_of(const struct finding *finding)
{
    if (finding->side == SIDE_BASE || finding->start_line < 1)
        return json_pack("{si}", "startLine", 1);
    return json_pack("{sI sI}", "startLine", (json_int_t)finding->start_line, "endLine",
                     (json_int_t)finding->line);
}

/* A region of whole lines leaves out the last line end, which a deletion must take along. */
static json_t *fix_of(const struct finding *finding, const json_t *locations)
{
    json_t *region = region_of(finding);
    if (!*finding->suggestion) {
        json_set_integer(region, "endLine", finding->line + 1);
        json_set_integer(region, "endColumn", 1);
    }
    json_t *artifact = json_at(json_array_get(locations, 0), "physicalLocation.artifactLocation");
    return json_pack("[{s[{sO s[{so s{so}}]}]}]", "artifactChanges", "artifactLocation", artifact,
                     "replacements", "deletedRegion", region, "insertedContent", "text",
                     hidden_text(finding->suggestion));
}

static json_t *result_of(const struct finding *finding)
{
    cleanup_free char *place =
        finding->side == SIDE_BASE
            ? xasprintf(" It concerns line %lld of the base.", (long long)finding->start_line)
            : NULL;
    json_t *result =
        json_pack("{ss+ si ss so so s{so} s{ss ss sb}}", "ruleId", "glovebox/",
                  severity_names[finding->severity], "ruleIndex", (int)finding->severity, "level",
                  levels[finding->severity], "message",
                  message("%s\n\n%s\n\nEvidence: %s.%s", finding->title, finding->body,
                          evidence_names[finding->evidence], text_or(place, "")),
                  "locations", location(finding->path, region_of(finding)), "partialFingerprints",
                  "gloveboxFinding/v1", hidden_text(finding->id), "properties", "severity",
                  severity_names[finding->severity], "evidence", evidence_names[finding->evidence],
                  "fixVerified", finding->fix_verified);
    if (finding->affected_path)
        json_object_set_new(result, "relatedLocations",
                            location(finding->affected_path,
                                     json_pack("{sI}", "startLine",
                                               (json_int_t)LARGER(finding->affected_line, 1))));
    if (finding->suggestion && finding->committable && finding->side == SIDE_HEAD)
        json_object_set_new(result, "fixes", fix_of(finding, json_at(result, "locations")));
    return result;
}

static void notify(json_t *list, const char *level, json_t *text, json_t *locations)
{
    json_array_append_new(
        list, json_pack("{ss so so*}", "level", level, "message", text, "locations", locations));
}

static json_t *describe_check(const struct check_result *check)
{
    cleanup_buf struct buf text = {.max = 64 * KIB};
    buf_printf(&text, "The check %s: %s",
               check->result == CHECK_BROKEN ? "fails" : "gave no result", check->name);
    if (check->reason)
        buf_printf(&text, " (%s)", check->reason);
    list_each (test, &check->failures)
        buf_printf(&text, "\nBroken: %s", test->name);
    if (!check->failures.count && !text_is_blank(check->output))
        buf_printf(&text, "\n\n%s", check->output);
    return message("%s", buf_text(&text));
}

static json_t *invocation_of(const struct outcome *outcome)
{
    const struct report *report = outcome->report;
    json_t *notifications = json_array();
    if (outcome->status != STATUS_COMPLETE)
        notify(notifications, outcome->status == STATUS_FAILED ? "error" : "warning",
               message("Review %s: %s", report_status_names[outcome->status],
                       text_or(outcome->reason, "no reason given")),
               NULL);
    list_each (file, &report->files)
        if (file_is_gap(file))
            notify(notifications, "warning",
                   message("%s was not reviewed: %s", file->path, text_or(file->reason, "unknown")),
                   location(file->path, NULL));
    list_each (check, &report->checks)
        if (check->result < CHECK_ALREADY_BROKEN)
            notify(notifications, "warning", describe_check(check), NULL);
    list_each (caveat, &outcome->caveats)
        notify(notifications, "warning", message("%s", *caveat), NULL);
    list_each (note, &report->notes)
        notify(notifications, "note", message("%s", *note), NULL);
    return json_pack("{sb so}", "executionSuccessful", outcome->status == STATUS_COMPLETE,
                     "toolExecutionNotifications", notifications);
}

char *render_sarif(const struct outcome *outcome)
{
    const struct report *report = outcome->report;
    json_t *results = json_array();
    list_each (finding, &report->findings)
        if (finding_is_open(finding))
            json_array_append_new(results, result_of(finding));
    json_t *driver =
        json_pack("{ss ss so}", "name", "Glovebox", "version", GLOVEBOX_VERSION, "rules", rules());
    json_t *run =
        json_pack("{s{so} s[o] so s{ss ss}}", "tool", "driver", driver, "invocations",
                  invocation_of(outcome), "results", results, "properties", "status",
                  report_status_names[outcome->status], "verdict", verdict_names[outcome->verdict]);
    if (report->id) {
        cleanup_free char *category = xasprintf("glovebox/%s/", report->id);
        json_object_set_new(run, "automationDetails",
                            json_pack("{so}", "id", hidden_text(category)));
    }
    cleanup_json json_t *log =
        json_pack("{ss ss s[o]}", "$schema", SARIF_SCHEMA, "version", "2.1.0", "runs", run);
    return render_json(log);
}
