/* The code by which a claim is judged: its own function, and the changes to the tests. All of it is
 * untrusted. */
#pragma once

#include "runner/workbench/source.h"

/* A new string of about `max` bytes at most: the numbered lines of the function around the
 * finding's, or of their surroundings if they are in none. A long function loses its ends, and
 * never the lines themselves. The function's name is added to `names`. Empty if the file cannot be
 * read. */
NEVER_NULL char *claim_function(struct strings *names, const struct source *source,
                                const struct finding *finding, size_t max);
/* Whether any of the finding's lines is in the file's hunk at `index`. */
bool claim_is_in_hunk(const struct finding *finding, const struct changed_file *file, size_t index);
/* A new string of at most `max` bytes: hunks of the test files, other than those in `shown`. Those
 * that mention one of `names` come first, and then those that rewrite or delete a line. */
NEVER_NULL char *changed_assertions(const struct change *change, const struct strings *names,
                                    const struct strings *shown, size_t max);
