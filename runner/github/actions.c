#include "runner/github/actions.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/render/html/html.h"
#include "runner/render/render.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ANNOTATIONS_PER_LEVEL = 10, ANNOTATION_TEXT_MAX = 3500, PROPERTY_MAX = 1000 };

char *actions_run_url(void)
{
    const char *server = text_from_environment("GITHUB_SERVER_URL");
    const char *repository = text_from_environment("GITHUB_REPOSITORY");
    const char *run = text_from_environment("GITHUB_RUN_ID");
    return server && repository && run ? xasprintf("%s/%s/actions/runs/%s", server, repository, run)
                                       : NULL;
}

/* `special` are the bytes that would end this part of the command. */
static void add_escaped(struct buf *command, const char *text, size_t max, const char *special)
{
    cleanup_free char *lines = secret_excerpt(text, max);
    char *rest = lines;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        cleanup_buf struct buf plain = {.max = command->max};
        log_escape(&plain, line, strlen(line));
        for (const char *at = buf_text(&plain); *at; at++)
            buf_printf(command, strchr(special, *at) ? "%%%02X" : "%c", *at);
        buf_add_text(command, rest ? "%0A" : "");
    }
}

/* `place` may be NULL. */
static void annotate(FILE *stream, const char *level, const struct finding *place,
                     const char *title, const char *text)
{
    cleanup_buf struct buf command = {.max = 128 * KIB};
    buf_printf(&command, "::%s ", level);
    if (place) {
        buf_add_text(&command, "file=");
        add_escaped(&command, place->path, PROPERTY_MAX, "%:,");
        buf_add_char(&command, ',');
    }
    if (place && place->side == SIDE_HEAD)
        buf_printf(&command, "line=%" PRId64 ",endLine=%" PRId64 ",", place->start_line,
                   place->line);
    buf_add_text(&command, "title=");
    add_escaped(&command, title, PROPERTY_MAX, "%:,");
    buf_add_text(&command, "::");
    add_escaped(&command, text, ANNOTATION_TEXT_MAX, "%");
    fprintf(stream, "%s\n", buf_text(&command));
}

static bool in_actions(void)
{
    return text_from_environment("GITHUB_ACTIONS") || text_from_environment("GITHUB_EVENT_PATH");
}

void actions_annotate_status(FILE *stream, const struct outcome *outcome)
{
    static const char *const levels[] = {
        [STATUS_FAILED] = "error", [STATUS_PARTIAL] = "warning", [STATUS_SKIPPED] = "notice"};
    if (!in_actions())
        return;
    cleanup_free char *title =
        xasprintf("Glovebox review %s", report_status_names[outcome->status]);
    if (outcome->status != STATUS_COMPLETE)
        annotate(stream, levels[outcome->status], NULL, title, text_or(outcome->reason, title));
    cleanup_buf struct buf caveats = {.max = ANNOTATION_TEXT_MAX};
    list_each (caveat, &outcome->caveats)
        buf_printf(&caveats, "%s%s", caveats.length ? "\n" : "", *caveat);
    if (caveats.length && !outcome->report->shard)
        annotate(stream, "warning", NULL, "Glovebox has a caveat", buf_text(&caveats));
}

void actions_annotate_findings(FILE *stream, const struct outcome *outcome)
{
    if (!in_actions())
        return;
    size_t errors = outcome->status == STATUS_FAILED;
    size_t warnings = (size_t)(outcome->status == STATUS_PARTIAL) + (outcome->caveats.count > 0);
    size_t left_out = 0;
    list_each (finding, &outcome->report->findings) {
        bool grave = finding->severity >= SEVERITY_HIGH;
        if (!finding_is_open(finding) || finding_is_folded(finding))
            continue;
        if (++*(grave ? &errors : &warnings) > ANNOTATIONS_PER_LEVEL) {
            left_out++;
            continue;
        }
        cleanup_free char *text =
            xasprintf("%s\n\nSeverity: %s. Evidence: %s.", finding->body,
                      severity_names[finding->severity], evidence_names[finding->evidence]);
        annotate(stream, grave ? "error" : "warning", finding, finding->title, text);
    }
    list_each (check, &outcome->report->checks) {
        if (check->result != CHECK_BROKEN)
            continue;
        if (++errors > ANNOTATIONS_PER_LEVEL)
            left_out++;
        else
            annotate(stream, "error", NULL, "A check fails on this change", check->name);
    }
    cleanup_free char *more = xasprintf("%zu more are in the job summary", left_out);
    if (left_out)
        annotate(stream, "notice", NULL, "Glovebox", more);
}

int actions_write_summary(const char *markdown, struct error *err)
{
    const char *path = text_from_environment("GITHUB_STEP_SUMMARY");
    if (path && file_append(path, markdown, strlen(markdown), err) < 0)
        return error_wrap(err, "write the job summary");
    return 0;
}

/* Takes `content`. */
static int save_as_output(struct buf *outputs, const char *name, const char *stem,
                          const char *extension, char *content, struct error *err)
{
    cleanup_free char *text = content;
    cleanup_free char *path = xasprintf("%s.%s", stem, extension);
    if (file_write(path, text, strlen(text), err) < 0)
        return -1;
    buf_printf(outputs, "%s=%s\n", name, path);
    return 0;
}

static int save_files(struct buf *outputs, const struct outcome *outcome, struct error *err)
{
    const char *temporary =
        text_or(text_from_environment("RUNNER_TEMP"), text_from_environment("TMPDIR"));
    cleanup_free char *folder = xasprintf("%s/glovebox-XXXXXX", text_or(temporary, "/tmp"));
    if (strpbrk(folder, "\r\n") || !mkdtemp(folder))
        return error_set(err, errno, "create %s", folder);
    cleanup_free char *name = report_file_stem(outcome->report);
    cleanup_free char *stem = xasprintf("%s/%s", folder, name);
    if (save_as_output(outputs, "report", stem, "json", render_report_json(outcome), err) < 0 ||
        save_as_output(outputs, "sarif", stem, "sarif", render_sarif(outcome), err) < 0)
        return -1;
    return save_as_output(outputs, "html", stem, "html", render_html(outcome), err);
}

void actions_list_outputs(struct buf *outputs, const struct outcome *outcome)
{
    /* No value here comes from a change or a model, so none needs a delimiter. */
    buf_printf(outputs, "status=%s\nverdict=%s\nfindings=%zu\ncost-usd=",
               report_status_names[outcome->status], verdict_names[outcome->verdict],
               outcome->open_findings);
    if (isfinite(outcome->report->usage.cost_usd))
        buf_printf(outputs, "%.4f", outcome->report->usage.cost_usd);
    buf_add_char(outputs, '\n');
}

int actions_set_outputs(const struct outcome *outcome, struct error *err)
{
    const char *path = text_from_environment("GITHUB_OUTPUT");
    if (!path)
        return 0;
    cleanup_buf struct buf outputs = {.max = 64 * KIB};
    actions_list_outputs(&outputs, outcome);
    int saved = save_files(&outputs, outcome, err);
    if (file_append(path, outputs.data, outputs.length, err) < 0 || saved < 0)
        return error_wrap(err, "set the step's outputs");
    return 0;
}
