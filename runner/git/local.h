/* A change in a repository on this machine. */
#pragma once

#include "runner/git/resolved.h"

/* Creates a repository at `path` that reads the objects of the user's, and none of its settings,
 * attributes or hooks. The user's is never written to. */
MUST_CHECK int local_borrow(git_repository **out, struct resolved *commits,
                            const struct git_source *source, const char *path, struct error *err);
