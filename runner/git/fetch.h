/* A change on a server, over smart HTTP. */
#pragma once

#include "base/deadline.h"
#include "runner/git/resolved.h"

/* Creates a repository at `path` that holds the source's commits and their merge base. */
MUST_CHECK int fetch_source(git_repository **out, struct resolved *commits,
                            const struct git_source *source, const char *path,
                            struct deadline deadline, struct error *err);
