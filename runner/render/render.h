/* A report in each output format. Each returns a new string in which untrusted text is only text.
 */
#pragma once

#include "runner/report/report.h"

/* For a terminal or a workflow's log. */
NEVER_NULL char *render_text(const struct report *report, bool colour);
/* The summary with every finding in full, for a file or a job summary. */
NEVER_NULL char *render_markdown(const struct report *report);
NEVER_NULL char *render_sarif(const struct report *report);
/* Any value, indented, with nothing that a terminal or a workflow's log would act on. */
NEVER_NULL char *render_json(const json_t *value);
/* The plan that --preview put in the report. */
NEVER_NULL char *render_plan(const struct report *report);
/* A new string that ends in a line end, and is safe to print in a workflow's log. */
NEVER_NULL char *render_report_json(const struct report *report);
