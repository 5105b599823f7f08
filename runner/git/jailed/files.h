/* Finds a file in a tree. */
#pragma once

#include "runner/git/jailed/requests.h"

/* Gives the id of the blob, following links only inside `tree`. ENOENT if no file is there. */
MUST_CHECK int files_find(git_oid *out, const struct session *session, const git_tree *tree,
                          const char *path, struct error *err);
