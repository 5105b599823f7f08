/* Brings the JUnit files that a check wrote out of its VM. */
#pragma once

#include "runner/config/settings.h"
#include "runner/results/results.h"

/* Call it before the check, so that files from the checkout or from `setup` are not taken for its
 * results. */
void junit_files_mark_start(struct box *box, const struct check_setting *check);
/* Adds the files that it has written since then and that match, by their paths from its folder. */
MUST_CHECK int written_files_list(struct strings *out, struct box *box,
                                  const struct check_setting *check, const struct strings *patterns,
                                  struct error *err);
/* A file that is too large or unreadable marks the results as incomplete, and is not an error. */
MUST_CHECK int junit_files_read(struct test_results *out, struct box *box,
                                const struct check_setting *check, struct error *err);
