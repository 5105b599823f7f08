/* What one conversation's tools work on, and the tools themselves.
 *
 * Each tool gets checked arguments. Whatever goes wrong inside the VM, or with the call, is in the
 * reply for the model to read; an error is a failure of the sandbox itself. */
#pragma once

#include "runner/review/tools/call.h"
#include "runner/workbench/proof.h"

/* The findings of one conversation that reviews. */
struct claims {
    const struct finding_list *earlier;
    const char *model;
    struct finding_list findings; /* without ids */
};

struct tool_context {
    const struct prover *prover;
    size_t output_max;
    /* Each side's VM starts when a tool first needs it, and again after it is lost. */
    struct box *boxes[SIDE_COUNT];
    bool warned[SIDE_COUNT]; /* of a failed setup or build */
    struct claims *claims;   /* NULL unless the conversation reviews */
    bool claim_rejected;     /* in this turn */
    json_t *result;          /* the arguments of the call that ended the conversation */
};

typedef int tool_function(struct tool_context *context, const json_t *arguments,
                          struct tool_reply *reply, struct error *err);

/* In vm_tools.c. */
tool_function tool_run, tool_search, tool_read_file, tool_write_file, tool_reset;
void tool_context_stop_boxes(struct tool_context *context);
/* In report_finding.c. If the sandbox fails, the finding is kept as unverified. */
tool_function tool_report_finding;
