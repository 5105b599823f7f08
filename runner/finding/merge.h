/* Makes one list of what several conversations or shards found. No I/O. */
#pragma once

#include "runner/finding/finding.h"

/* Of findings about one fault, the best proved becomes the primary one and names all their models.
 * The others stay as merged, unless their words are the same. Every finding needs its id. */
void findings_merge(struct finding_list *findings);
/* Sorts the findings, and moves those past `max_comments` to the summary. */
void findings_rank(struct finding_list *findings, int64_t max_comments);
void findings_drop_mild(struct finding_list *findings, enum severity least);
