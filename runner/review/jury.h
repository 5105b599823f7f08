/* Has each model review each batch.
 *
 * A conversation that finishes while the checks still run is set aside without its VMs, and the
 * next one starts. If the checks then show that the change broke something, it is recalled. */
#pragma once

#include "runner/review/state.h"

struct jury;

/* Borrows the review. */
NEVER_NULL struct jury *jury_new(const struct review *review);
/* Replaces the report's findings with the conversations', and records which files were reviewed. */
MUST_CHECK int jury_review(struct jury *jury, struct report *report, struct error *err);
/* Whether a conversation that was set aside has results to look at. */
bool jury_needs_recall(const struct jury *jury);
/* Lets those go on, once the checks have ended. It changes the report as jury_review does. */
MUST_CHECK int jury_recall(struct jury *jury, struct report *report, struct error *err);
/* Adds the summaries and the failures to the report, and frees the jury. */
void jury_close(struct jury *jury, struct report *report);
