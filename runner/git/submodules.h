/* The commits that a change's submodules are pinned to. */
#pragma once

#include "runner/git/repository.h"

/* Fills the repository's `submodules`. One that cannot be fetched is a caveat, not an error. */
MUST_CHECK int submodules_fetch(struct repository *repository, struct error *err);
/* Lets submodules and LFS content come from these hosts (`network.private`) at private addresses.
 * Borrows the list, until repository_complete has returned. */
void submodules_allow_private(struct repository *repository, const struct strings *hosts);
