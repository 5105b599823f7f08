/* What the pushes since the last review took back of the change. No patch of today's change shows
 * that, yet a file that was reviewed and has not changed may rely on what is gone. */
#pragma once

#include "runner/git/change.h"
#include "runner/review/review.h"

struct reverts {
    char *diffs; /* NULL, or the hunks that drop or rewrite lines of the reviewed change */
    char *cause; /* NULL, or a clause that says why every file must be read again */
};

/* `report` has today's patch ids. Whatever cannot be compared counts as a revert. */
void reverts_find(struct reverts *out, const struct repository *repository,
                  const struct settings *settings, const struct change *change,
                  const struct report *report, const struct review_history *history);
void reverts_free(struct reverts *reverts);
