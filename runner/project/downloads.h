/* The baseline's record of what the default branch fetches from learned hosts in `setup`, `build`
 * and the checks. A private repository's change may fetch nothing else from them there. */
#pragma once

#include "runner/project/project.h"

/* Gives the gate the stored record. */
MUST_CHECK int downloads_load(const struct project *project, struct gate *gate, struct error *err);
/* Stores the gate's record. A failure is a warning. */
void downloads_save(const struct project *project, struct gate *gate);
