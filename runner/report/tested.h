/* What was and was not tested, in a few sentences that the summary and the page share. */
#pragma once

#include "runner/report/report.h"

/* Backticks in the sentences mark code, and the names in them are untrusted. A check that the
 * change broke, or that is no evidence, is left to the caller, who shows it in full. */
void tested_sentences(struct strings *out, const struct report *report);
