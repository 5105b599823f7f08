/* Deletes inline comments that overlapping runs should not have posted. A comment with a reply
 * stays, and a failure is only logged. */
#pragma once

#include "runner/github/pull.h"

/* Of two comments on one finding, the older stays. If this run's goes, its finding in `report` is
 * left for history_reconcile_again to match with the other. */
void withdraw_doubles(struct pull *pull, struct report *report);
/* Deletes the comments that this run posted before its checks ended, and whose findings its model
 * has since taken back. Call it before the report is reconciled with the comments. */
void withdraw_retracted(struct pull *pull, const struct report *report);
/* If the summary is about another head, this keeps the findings that this run posted unknown to it
 * out of its state. Once the review of the pull request's head has ended, their comments go too. */
void withdraw_overtaken(struct pull *pull);
