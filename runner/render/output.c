#include "runner/render/output.h"

#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/common/exit_code.h"
#include "runner/render/html/html.h"
#include "runner/render/render.h"
#include "runner/report/preview.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE_GRACE_MS (2 * SECOND_MS)

static int check_writable(const char *path, struct error *err)
{
    struct stat st;
    bool exists = stat(path, &st) == 0;
    if (exists && S_ISDIR(st.st_mode))
        return error_set(err, 0, "--report %s is a folder; name a file in it", path);
    cleanup_free char *copy = xstrdup(path);
    if (access(exists && !S_ISREG(st.st_mode) ? path : dirname(copy), W_OK) < 0)
        return error_set(err, errno, "--report %s needs a folder that exists and can be written to",
                         path);
    return 0;
}

int output_choose(struct output_options *out, const char *format_name, const char *report_path,
                  struct error *err)
{
    static const char *const names[] = {"text", "json", "markdown", "sarif", "html", NULL};
    int format = text_index(names, text_or(format_name, "text"));
    if (format < 0)
        return error_set(err, 0,
                         "there is no format %s; choose text, json, markdown, sarif or html",
                         format_name);
    *out = (struct output_options){(enum output_format)format, report_path};
    return report_path ? check_writable(report_path, err) : 0;
}

static char *render(const struct outcome *outcome, enum output_format format)
{
    if (format == FORMAT_JSON)
        return render_report_json(outcome);
    if (format == FORMAT_SARIF)
        return render_sarif(outcome);
    if (format == FORMAT_HTML)
        return render_html(outcome);
    if (outcome->report->plan)
        return preview_describe(outcome->report);
    if (format == FORMAT_MARKDOWN)
        return render_markdown(outcome);
    return render_text(outcome, isatty(STDOUT_FILENO) && !text_from_environment("NO_COLOR"));
}

bool output_save(const struct output_options *options, const struct outcome *outcome)
{
    if (!options->report_path)
        return true;
    struct error err;
    cleanup_free char *json = render_report_json(outcome);
    if (file_write(options->report_path, json, strlen(json), &err) == 0)
        return true;
    log_error("cannot save the report: %s", err.message);
    return false;
}

bool output_print(const char *text)
{
    if (fputs(text, stdout) >= 0 && fflush(stdout) == 0)
        return true;
    log_error("cannot print the result: %s", strerror(errno));
    return false;
}

int output_deliver(const struct output_options *options, const struct outcome *outcome)
{
    cancel_grant_grace(SAVE_GRACE_MS);
    bool delivered = output_save(options, outcome);
    cleanup_free char *text = render(outcome, options->format);
    delivered &= output_print(text);
    int code = (int)outcome->exit_code;
    return code == EXIT_CLEAN && !delivered ? EXIT_INCOMPLETE : code;
}
