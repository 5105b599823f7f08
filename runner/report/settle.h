/* Turns what many conversations or shards found into one result. No I/O. */
#pragma once

#include "runner/report/report.h"

/* Sets where a finding goes, and why. */
PRINTF_LIKE(3, 4)
void settle_disposition(struct finding *finding, enum disposition disposition, const char *format,
                        ...);
/* Whether it is new and on its way to the maintainers. */
bool settle_is_pending(const struct finding *finding);
/* Of findings about one fault, the best proved speaks for all and names their models. The others
 * stay as its duplicates, unless they say nothing else. Every finding needs its id. */
void settle_duplicates(struct finding_list *findings);
/* Sorts the findings, and moves those past `max_comments` to the summary. */
void settle_order(struct finding_list *findings, int64_t max_comments);
/* Adds the paragraphs that the summary does not have yet, up to a limit. */
void settle_summary(struct report *report, const char *text);
/* Makes a report with unreviewed files partial, saying how many and why. */
void settle_coverage(struct report *report);
