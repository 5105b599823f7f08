/* The end of a command: printing and saving its result, and the exit code. */
#pragma once

#include "runner/report/outcome.h"

enum output_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_SARIF, FORMAT_HTML };

struct output_options {
    enum output_format format;
    const char *report_path; /* or NULL */
};

/* `format_name` and `report_path` may be NULL. Refuses now a path that could not be written later.
 */
MUST_CHECK int output_choose(struct output_options *out, const char *format_name,
                             const char *report_path, struct error *err);
/* Saves the report if --report was given. Call it after a failed run too, or an older file could
 * pass for this run's. Logs a failure and returns false. */
bool output_save(const struct output_options *options, const struct outcome *outcome);
/* Writes `text` to stdout. Logs a failure and returns false. */
MUST_CHECK bool output_print(const char *text);
/* Prints the report, saves it if asked to, and returns the exit code that its settings call for. */
MUST_CHECK int output_deliver(const struct output_options *options, const struct outcome *outcome);
