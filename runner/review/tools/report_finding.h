/* The tool `report_finding`: from a model's claim to a located, replayed finding. */
#pragma once

#include "runner/finding/quote.h"
#include "runner/git/change.h"
#include "runner/review/tools/call.h"
#include "runner/workbench/workbench.h"

/* One conversation's. */
struct claims {
    struct workbench *workbench;
    const struct change *change;
    const struct finding_list *earlier;
    const char *model;
    struct finding_list findings; /* without ids */
};

/* A claim that does not hold up is an error in the reply. If the sandbox fails, which is an error
 * of ours, the finding is kept as unverified. */
MUST_CHECK int claims_report(struct claims *claims, const json_t *arguments,
                             struct tool_reply *reply, struct error *err);
/* Finds a quote in the file as git has it, never in a VM, whose files may have been changed.
 * Sets the finding's path (following a rename), lines and quote. */
MUST_CHECK int claims_locate(struct finding *finding, struct quoted *quoted,
                             const struct repository *repository, const struct change *change,
                             const char *path, const char *quote, struct error *err);
