/* Reconciles a run with the findings that earlier runs posted. No I/O.
 *
 * There are two steps. First each earlier finding is judged again, from where its lines are now
 * (follow.h) and what its reproducer does now. Then this run's findings are matched against the
 * earlier ones, so that none is posted twice. Publishing repeats the second step against the pull
 * request's latest comments, since people and other runs may comment during a review.
 *
 * Posting a fault twice costs a maintainer a moment, while hiding one can cost a bad merge. So when
 * in doubt, an earlier finding stays open and a new one is posted. */
#pragma once

#include "runner/finding/evidence.h"
#include "runner/finding/follow.h"

/* What a run has learned about an earlier finding. All zeros is that nothing has changed. */
struct recheck {
    enum code_status code;
    char *lines;             /* the current text of its lines, unless they are gone */
    bool left_change;        /* its lines are further from the change than when it was reported */
    enum replay_result head; /* of its reproducer */
    enum replay_result base; /* needed only if it left the change and shows on the head */
};

/* Sets an earlier finding's standing. If it stays open, its quote becomes the lines' current
 * text. */
void finding_rejudge(struct finding *finding, const struct recheck *recheck);
/* A model has looked at a finding that needed confirmation, and says that the fault is gone. */
void finding_confirm_fixed(struct finding *finding, const char *reason);
void finding_dismiss(struct finding *finding);
/* Marks one of this run's findings as being on the pull request. An earlier one stays as it is. */
void finding_mark_posted(struct finding *finding);

/* Whether `fresh` could be treated as a repeat of `old` without hiding anything new from
 * maintainers. */
bool finding_may_repeat(const struct finding *old, const struct finding *fresh);
/* Whether `fresh` is on the lines of `old`, or on what may have become of them. */
bool finding_is_on_code_of(const struct finding *old, const struct finding *fresh);
/* Both are in `findings`. `fresh` becomes the entry for `old`, which is removed. */
void finding_replace_earlier(struct finding_list *findings, struct finding *fresh,
                             struct finding *old);
/* The earlier finding that a new one plainly repeats, or NULL. */
const struct finding *finding_repeated_by(const struct finding_list *earlier,
                                          const struct finding *fresh);
/* Afterwards `findings` holds each of `earlier` exactly once. A new finding that repeats an earlier
 * one is combined with it. A finding is dismissed only if `earlier` says so. Calling this again
 * changes nothing. */
void findings_reconcile(struct finding_list *findings, const struct finding_list *earlier);
