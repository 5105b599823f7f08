/* Brings the JUnit files that a check wrote out of its VM. */
#pragma once

#include "runner/config/settings.h"
#include "runner/results/results.h"

/* Call it before the check, so that files from the checkout or from `setup` are not taken for its
 * results. Both do nothing for a check without `results`. */
void junit_files_expect(struct box *box, const struct check_setting *check);
/* Trouble in the guest makes the results incomplete. An error is a failure of our own. */
MUST_CHECK int junit_files_read(struct test_results *out, struct box *box,
                                const struct check_setting *check, struct error *err);
