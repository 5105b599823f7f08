#include "runner/replay/results.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/render/output.h"
#include "runner/render/render.h"

#include <stdio.h>

#define LINE_MAX_SHOWN MIB

static const char *const result_names[] = {"unknown", "shows", "passes", "no_script"};

json_t *replay_results_new(const struct finding_list *findings)
{
    json_t *results = json_array();
    list_each (finding, findings)
        json_array_append_new(
            results,
            json_pack("{so so sI ss so ss s[]}", "id", json_text(finding->id), "path",
                      json_text(finding->path), "line", (json_int_t)finding->line, "severity",
                      severity_names[finding->severity], "title", json_text(finding->title),
                      "result", result_names[SCRIPT_UNKNOWN], "runs"));
    return results;
}

json_t *replay_results_record(json_t *results, const struct finding *finding,
                              enum script_result result)
{
    cleanup_json json_t *whole = record_to_json(&finding_type, finding);
    size_t index;
    json_t *entry;
    json_array_foreach (results, index, entry) {
        /* A report from a file may use an id twice. */
        if (!text_equal(json_text_at(entry, "id"), finding->id) ||
            json_array_size(json_at(entry, "runs")) ||
            !text_equal(json_text_at(entry, "result"), result_names[SCRIPT_UNKNOWN]))
            continue;
        json_set_text(entry, "result", result_names[result]);
        json_object_set(entry, "runs", json_at(whole, "runs"));
        return entry;
    }
    return NULL;
}

size_t replay_results_count(const json_t *results, enum script_result result)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        count +=
            text_equal(json_text_at(json_array_get(results, i), "result"), result_names[result]);
    return count;
}

int replay_results_deliver(json_t *results, const struct replay_request *request, int code)
{
    if (!request->as_json)
        return code;
    cleanup_json json_t *document = json_hide_secrets(json_pack("{sO}", "findings", results));
    cleanup_free char *text = render_json(document);
    return output_print(text) ? code : replay_worse_code(code, EXIT_INCOMPLETE);
}

void replay_print_untrusted(const struct replay_request *request, const char *text)
{
    text_each_line (line, text) {
        cleanup_buf struct buf shown = {.max = LINE_MAX_SHOWN};
        log_escape(&shown, line.start, line.length);
        replay_print(request, "| %s\n", buf_text(&shown));
    }
}

void replay_print(const struct replay_request *request, const char *format, ...)
{
    cleanup_free char *text = FORMAT_ARGUMENTS(format);
    if (request->as_json)
        return;
    fputs(text, stdout);
    fflush(stdout);
}

int replay_worse_code(int a, int b)
{
    return a == EXIT_FINDINGS || b == EXIT_CLEAN ? a : b;
}
