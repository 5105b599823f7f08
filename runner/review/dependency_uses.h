/* Where the head declares or imports each changed package. This goes by name, so it is only a
 * start for the model's own search: a module need not be named as its package is. */
#pragma once

#include "runner/git/repository.h"
#include "runner/report/dependency.h"

/* Fills in `used_in`. */
MUST_CHECK int dependency_uses_find(struct dependencies *dependencies,
                                    const struct repository *repository, struct error *err);
