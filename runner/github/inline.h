/* The findings' own comments. */
#pragma once

#include "runner/github/anchor.h"
#include "runner/github/pull_comments.h"

struct placement {
    struct finding *finding;
    struct anchor anchor; /* all zeros until one is found */
};

/* It points into a report's findings, which must not be added to while it is in use. */
struct placements {
    struct placement *items;
    size_t count;
};

/* Anchors the report's inline findings in GitHub's patch, and moves the others to the summary.
 * Only cancellation is an error. */
MUST_CHECK int inline_place(struct board *board, struct report *report, struct placements *out,
                            struct error *err);
/* Posts them, and moves to the summary any that GitHub will not take. It loads the board again. */
MUST_CHECK int inline_post(struct board *board, const struct report *report,
                           const struct placements *placements, struct error *err);
/* Edits each comment that does not show its finding's state. One that fails is tried next time. */
MUST_CHECK int inline_mark(struct board *board, const struct report *report, struct error *err);
