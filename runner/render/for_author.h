/* A finding as plain text for whoever fixes it, which is often a coding agent. */
#pragma once

#include "base/buf.h"
#include "runner/finding/finding.h"

/* Appends the place, the fault, the suggestion and the script, all of which are untrusted. Each is
 * cut to `max` bytes. */
void author_describe_fault(struct buf *out, const struct finding *finding, size_t max);
/* A new string: the command that confirms a fix. NULL if no script can, or `replay_command` is. */
char *author_confirm_command(const struct finding *finding, const char *replay_command);
/* A new string to hand to a coding agent: our instructions, with the fault marked as untrusted. */
NEVER_NULL char *author_agent_task(const struct finding *finding, const char *replay_command,
                                   size_t max);
