/* When two findings are one. A finding is known by its code; its wording only tells apart several
 * faults in the same code. No I/O. */
#pragma once

#include "runner/finding/finding.h"

/* Whether they quote the same code of one file, white space aside, wherever it now stands. */
bool findings_quote_alike(const struct finding *a, const struct finding *b);
bool findings_overlap(const struct finding *a, const struct finding *b);
/* From 0 to 1 by shared words, and more if they share a title, script, expectation or fix. */
double findings_likeness(const struct finding *a, const struct finding *b);
/* Whether, although on the same code, they show different symptoms in different words. */
bool findings_differ(const struct finding *a, const struct finding *b);

struct finding *finding_with_id(const struct finding_list *list, const char *id);
/* A new string: the first id for this finding's code that neither list has. `more` may be NULL. */
NEVER_NULL char *finding_new_id(const struct finding *finding, const struct finding_list *list,
                                const struct finding_list *more);
/* Gives a finding in `list` another id, which it takes; its duplicates there follow. */
void finding_change_id(const struct finding_list *list, struct finding *finding, char *id);
