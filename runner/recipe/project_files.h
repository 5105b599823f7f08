/* The default branch's files that say how it is set up and tested, for a model's briefing. */
#pragma once

#include "runner/git/repository.h"

#define PROJECT_FILES_MAX (72 * KIB)

/* Appends the start of each under its path, the most telling first, within `max` bytes in all, and
 * then the names of those that did not fit. `paths` are the default branch's. */
MUST_CHECK int project_files_gather(struct buf *out, const struct repository *repository,
                                    const struct strings *paths, size_t max, struct error *err);
/* Whether one of the paths is a CI system's file. */
bool project_files_have_ci(const struct strings *paths);
