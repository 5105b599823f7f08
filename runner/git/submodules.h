/* The commits that a change's submodules are pinned to. */
#pragma once

#include "runner/git/repository.h"

/* Fills the repository's `submodules`. One that cannot be fetched is a caveat or a note, not an
 * error. */
MUST_CHECK int submodules_fetch(struct repository *repository, enum submodules_wanted wanted,
                                struct error *err);
