/* The inline comments, one for each finding.
 *
 * They are posted together as one review, or a few if there are many. GitHub rejects a whole review
 * for one bad comment without naming it, and a review whose POST failed may still have left some of
 * its comments. So afterwards the comments are listed, and each missing one is posted alone. A
 * finding that still has no comment goes into the summary. */
#pragma once

#include "runner/github/anchor.h"
#include "runner/github/pull.h"

struct placement {
    struct finding *finding;
    const char *path_on_side; /* the file's name on the finding's side */
    char *listed_path;        /* the name under which GitHub lists that side of the file */
    struct anchor anchor;     /* all zeros until one is found */
    const char *refusal;      /* why it cannot have a comment of its own, or NULL */
    bool is_unconfirmed;      /* the POST of its review failed, but the review exists */
};

/* It points into a report's findings, which must not be added to while it is in use. */
struct placements {
    struct placement *items;
    size_t count;
};

void placements_free(struct placements *placements);

/* Anchors the report's inline findings in GitHub's patch, and says why the others cannot be.
 * A finding outside our own diff becomes inline if GitHub's has its lines. Only cancellation is an
 * error. */
MUST_CHECK int inline_place(struct pull *pull, struct report *report, struct placements *out,
                            struct error *err);
/* Posts them, and marks as refused any that GitHub will not take. It loads the new comments. */
MUST_CHECK int inline_post(struct pull *pull, const struct report *report,
                           const struct placements *placements, struct error *err);
/* Edits each comment whose finding has since been fixed, dismissed or reopened. An edit that fails
 * is tried again by the next run. */
MUST_CHECK int inline_update_standings(struct pull *pull, const struct report *report,
                                       struct error *err);
