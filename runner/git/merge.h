/* Makes the sides that run what would land. */
#pragma once

#include "runner/git/internal.h"

/* If the target has moved on, the base becomes its tip and the head the merge. After a conflict
 * they stay as they are. So they do after a failure, which is a caveat unless the run is over. */
MUST_CHECK int merge_into_target(struct repository *repository, struct error *err);
