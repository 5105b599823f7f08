/* What the briefing says about the VM and the project's checks. */
#pragma once

#include "runner/review/state.h"

/* `facts` gets the user, the steps, the checks and the network's rules. `installed` gets what the
 * image has and what the steps add. Both are untrusted, as they quote the change's files. */
void machine_facts_describe(struct buf *facts, struct buf *installed, const struct review *review);
