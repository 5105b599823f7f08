/* The versions of the settings file that a review does not use: the head's and the working tree's.
 */
#pragma once

#include "runner/review/state.h"

/* Logs which settings are used, and notes each other version that would have had another effect. If
 * the change makes the file invalid, adds a finding on that line. Call it once the earlier findings
 * have been judged, and before they are reconciled. */
void other_settings_report(struct report *report, struct finding_list *earlier,
                           const struct review *review);
/* Whether it is that finding, which no model needs to confirm. */
bool other_settings_found(const struct finding *finding);
