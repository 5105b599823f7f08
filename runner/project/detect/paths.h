/* What a file is for, judged by its path alone. */
#pragma once

#include <stdbool.h>

/* Whether `path` is `dir` or lies below it. NULL and "" are the root. */
bool path_is_in(const char *path, const char *dir);
/* Whether a part may be in this folder, which is not the root. Such a path is relative, and holds
 * no comma and nothing that a glob, or a shell within quotes, would interpret. */
bool path_may_hold_part(const char *dir);
/* Text or a picture for people, which no test is likely to read. */
bool path_is_for_people(const char *path);
/* The extension, without its dot, if it is that of a programming language; or NULL. */
const char *path_language(const char *path);
/* Not part of the program: prose, settings of CI and editors, examples, benchmarks, tests, copies
 * of other projects and helper scripts. */
bool path_is_auxiliary(const char *path);
/* Whether `word` is one of `words`, which spaces separate. Letter case is ignored. */
bool words_contain(const char *words, const char *word);
