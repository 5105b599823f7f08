/* The one reconciliation of a run with the findings that earlier runs posted. No I/O.
 *
 * It has two steps. First each earlier finding is judged again from what is known of it today:
 * where its lines went (follow.h), and what its script does. Then this run's findings are matched
 * against the earlier ones, so that none is posted twice. Publishing repeats the second step
 * against the pull request as it is by then, since people and other runs act while a review works.
 *
 * A mistake that posts a fault twice costs a maintainer a moment, and one that hides a fault costs
 * a bad merge. So in doubt a finding stays open, and a new one is posted. */
#pragma once

#include "runner/finding/evidence.h"
#include "runner/finding/follow.h"

/* What a run has learned about an earlier finding. All zeros is that nothing has changed. */
struct recheck {
    enum code_fate code;
    char *lines;             /* today's text of its lines, unless they are gone */
    bool left_change;        /* its lines are further from the change than when it was reported */
    enum replay_result head; /* of its script */
    enum replay_result base; /* needed only if it left the change and shows on the head */
};

/* Sets the finding's standing. One that stays open gets today's text as its quote. */
void finding_rejudge(struct finding *finding, const struct recheck *recheck);
/* A model has looked at a finding that needed confirmation, and says that the fault is gone. */
void finding_confirm_fixed(struct finding *finding, const char *reason);
void finding_dismiss(struct finding *finding);
/* Marks one of this run's findings as being on the pull request. An earlier one stays as it is. */
void finding_mark_posted(struct finding *finding);

/* The earlier finding that a new one repeats, or NULL. */
const struct finding *finding_repeated_by(const struct finding_list *earlier,
                                          const struct finding *fresh);
/* Afterwards `findings` has each of `earlier` once, in the place of a new finding that repeats it
 * if there is one. Only `earlier` says what is dismissed. A second call changes nothing. */
void findings_reconcile(struct finding_list *findings, const struct finding_list *earlier);
