/* What the briefing says about the VM and the project's checks. */
#pragma once

#include "runner/review/state.h"

/* `trusted` gets what comes from the settings and the default branch. `untrusted` gets what a VM
 * printed, and what was detected in the change's own files. */
void machine_facts_describe(struct buf *trusted, struct buf *untrusted,
                            const struct review *review);
