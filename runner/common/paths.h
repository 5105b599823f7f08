/* What a path alone says about a file. */
#pragma once

#include <stdbool.h>

/* Whether it holds one of the words, in any case. A NULL ends them. */
bool path_mentions(const char *path, const char *const *words);
bool path_is_prose(const char *path);
/* Whether its name or folder says that it is a test, or a test's data. */
bool path_is_test(const char *path);
/* Whether its name says so by itself, unlike that of tests/set.tcl. */
bool path_has_test_name(const char *path);

enum file_role {
    FILE_SOURCE,
    FILE_TEST,
    FILE_PROSE,
    FILE_FIXTURE, /* data that tests read or are compared with; never code */
};

enum file_role file_role_of(const char *path);
