/* The versions of the settings file that a review does not use: the head's and the working tree's.
 */
#pragma once

#include "runner/review/state.h"

/* Logs which settings are used, and notes each other version that would have had another effect. If
 * the change makes the file invalid, adds a finding on that line. Call it once the earlier findings
 * have been judged, and before they are reconciled. */
void other_settings_report(struct review *review);
