/* Decides whether two findings are plainly the same: on the same code, and about the same fault.
 * Whether other words mean the same fault is for the second opinion (judgement.h). No I/O. */
#pragma once

#include "runner/finding/finding.h"

bool findings_overlap(const struct finding *a, const struct finding *b);
/* Whether they quote the same code, white space aside, wherever it stands. */
bool findings_quote_alike(const struct finding *a, const struct finding *b);
/* A score from 0 up for their equal parts, which chooses among findings that agree. */
int findings_likeness(const struct finding *a, const struct finding *b);
/* Whether they have the same title, or the same script and symptom. */
bool findings_agree(const struct finding *a, const struct finding *b);

/* A new string: the first id for this finding's code that neither list has. `more` may be NULL. */
NEVER_NULL char *finding_new_id(const struct finding *finding, const struct finding_list *list,
                                const struct finding_list *more);
/* Gives a finding in `list` a new id, and updates the findings that were merged into it. It takes
 * ownership of `id`. */
void finding_change_id(const struct finding_list *list, struct finding *finding, char *id);
