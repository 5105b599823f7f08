/* When two findings are one: they must be on the same code, and describe the same fault. No I/O. */
#pragma once

#include "runner/finding/finding.h"

bool findings_overlap(const struct finding *a, const struct finding *b);
/* Whether they quote the same code, white space aside, wherever it stands. */
bool findings_quote_alike(const struct finding *a, const struct finding *b);
/* From 0 to 1 by shared words, and more if they share a title, script, expectation or fix. */
double findings_likeness(const struct finding *a, const struct finding *b);
/* Whether they clearly describe different faults: other symptoms, in other words. */
bool findings_differ(const struct finding *a, const struct finding *b);
/* Whether they clearly describe one fault. Many pairs neither differ nor agree. */
bool findings_agree(const struct finding *a, const struct finding *b);

/* A new string: the first id for this finding's code that neither list has. `more` may be NULL. */
NEVER_NULL char *finding_new_id(const struct finding *finding, const struct finding_list *list,
                                const struct finding_list *more);
/* Gives a finding in `list` another id, which it takes; those merged into it follow. */
void finding_change_id(const struct finding_list *list, struct finding *finding, char *id);
