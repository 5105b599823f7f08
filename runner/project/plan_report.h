/* A plan in a report, and a report's plan for a replay.
 *
 * The report has the plan twice. `environment.plan` lists the steps for its readers. `config` and
 * the rest of `environment` say the same as settings, as every release has, and only those are read
 * back: the settings' reader then checks every name, and our own scripts are never a report's. */
#pragma once

#include "runner/project/project.h"

/* Sets the report's `config` and, apart from what only running it tells, its `environment`. */
void plan_report_write(struct report *report, const struct project *project);

/* Lays what an untrusted report may choose, which is what happens inside the guest, over the
 * operator's defaults. `is_local` says that the repository is a folder and not a URL. */
MUST_CHECK int plan_report_apply_settings(struct settings *settings, const struct report *report,
                                          bool is_local, struct error *err);
/* The report's plan, in which no step learns a host or has public downloads. The keys that the
 * operator wrote in `settings` win over it. */
MUST_CHECK int plan_report_read(struct project_plan *out, const struct report *report,
                                const struct settings *settings, struct error *err);
