/* Recognises a test, and its failure, after a change has moved or renamed it. No I/O. */
#pragma once

#include "runner/results/results.h"

/* A new string: the name without its parameters, numbers and random parts. The rows of one table
 * have the same family. */
NEVER_NULL char *test_family(const char *name);
/* A new string: the name's last `parts`, such as the class and the method, without parameters. */
NEVER_NULL char *test_title(const char *name, size_t parts);
/* A new string: the name that a test in the file `old_path` has once that file is `new_path`. NULL
 * if the name does not start with that file or its module. */
char *test_name_after_rename(const char *name, const char *old_path, const char *new_path);
/* Whether two failures have the same message, wherever their tests are and whatever they are
 * called. Two that print nothing are alike only if `may_be_silent`. */
bool failures_alike(const struct test_result *one, const struct test_result *other,
                    bool may_be_silent);
