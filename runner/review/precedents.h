/* Which of a team's dismissals bear on a finding. No I/O. */
#pragma once

#include "runner/review/review.h"

enum { RELEVANT_PRECEDENTS_MAX = 5 };

struct relevant_precedents {
    const struct precedent *items[RELEVANT_PRECEDENTS_MAX]; /* borrowed, the most alike first */
    size_t count;
};

/* Shared words only narrow the choice. Whether a reason applies is for the second opinion to say.
 */
struct relevant_precedents precedents_for(const struct precedents *all,
                                          const struct finding *finding);
