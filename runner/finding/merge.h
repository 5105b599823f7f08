/* Makes one list of what several conversations or shards found. No I/O. */
#pragma once

#include "runner/finding/finding.h"

/* Of two findings about one fault, the one for which this is higher is shown. */
int finding_strength(const struct finding *finding);
/* `primary` gets the other's models, and its severity if that is higher. */
void finding_merge_into(const struct finding_list *findings, struct finding *primary,
                        struct finding *other);
/* Of the findings that plainly have one fault, the one with the best evidence becomes the primary,
 * and lists all of their models. The others get STANDING_MERGED, or are removed if their title and
 * body equal the primary's. Every finding must have an id. */
void findings_merge(struct finding_list *findings);
/* Sorts the findings, and moves those past `max_comments` to the summary. */
void findings_rank(struct finding_list *findings, int64_t max_comments);
void findings_drop_mild(struct finding_list *findings, enum severity least);
