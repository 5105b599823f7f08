/* A conversation's two VMs, and the record of which calls changed files in them. */
#pragma once

#include "runner/review/tools/context.h"

enum box_access { ACCESS_READS, ACCESS_WRITES };

/* Waits for the sides that the call selects. If that takes too long, it rejects the call and
 * returns false. */
bool tool_await_sides(struct tool_context *context, const json_t *arguments,
                      struct tool_reply *reply);
/* Lends the side's VM for one call. */
MUST_CHECK int tool_box_open(struct box **out, struct tool_context *context, enum side side,
                             enum box_access access, struct tool_reply *reply, struct error *err);
/* After the call: notes the files that it changed, and gives up a VM that was lost. */
void tool_box_close(struct tool_context *context, enum side side, enum box_access access,
                    struct tool_reply *reply);
void tool_boxes_stop(struct tool_context *context);
