/* A change in a repository on this machine. */
#pragma once

#include "runner/git/internal.h"

/* Lets the repository read the user's objects, and none of their settings, which may hold a token.
 * The user's repository is never written to. */
MUST_CHECK int local_borrow(struct repository *repository, const struct git_source *source,
                            struct error *err);
/* The same for the submodule that the user has checked out at `path`. False if there is none. */
bool local_borrow_submodule(struct repository *repository, const char *path);
