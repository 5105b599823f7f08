/* One conversation's VMs, and the tools that act in them. */
#pragma once

#include "runner/review/tools/call.h"
#include "runner/workbench/workbench.h"

/* Each side's VM starts when a tool first needs it, and again after it is lost. */
struct machines {
    struct workbench *workbench;
    size_t output_max;
    struct box *boxes[SIDE_COUNT];
    bool warned[SIDE_COUNT]; /* of a failed setup or build */
};

/* Runs `run`, `read_file`, `search`, `write_file` or `reset` with checked arguments. Whatever goes
 * wrong inside the VM is in the reply; an error is the sandbox's own failure. */
MUST_CHECK int machines_use(struct machines *machines, const char *tool, const json_t *arguments,
                            struct tool_reply *reply, struct error *err);
void machines_stop(struct machines *machines);
