/* The line that introduces a changed file to the model. */
#pragma once

#include "runner/git/change.h"

/* A new string: the path, and all that happened to the file which its hunks do not show. */
NEVER_NULL char *heading_make(const struct changed_file *file, const struct repository *repository);
/* Whether the two versions were decoded differently. */
bool heading_shows_recoding(const struct changed_file *file);
