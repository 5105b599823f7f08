/* What the checks' measures say of the change as a whole. */
#pragma once

#include "runner/review/news.h"
#include "runner/workbench/checks.h"

struct changed_lines {
    const struct checks *checks;
    const struct source *source;
    struct measure *measures; /* one for each check */
    char *told;               /* what the conversations were last told, or NULL */
};

/* Tells the conversations which lines nothing has run, unless they know. */
void changed_lines_tell(struct changed_lines *lines, struct news *news);
/* Sets each file's `coverage`, and notes each failure to measure. If no changed line ran, the
 * checks that show so are taken out of `tested_by`. */
void changed_lines_record(struct report *report, const struct changed_lines *lines);
void changed_lines_free(struct changed_lines *lines);
