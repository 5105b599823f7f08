/* A whole report as Markdown, in the order in which a maintainer needs it: whether it blocks the
 * merge; the findings and broken tests; what was and was not tested; and the rest, collapsed.
 *
 * A dismissal changes the verdict long after the report is gone. So the parts that need the whole
 * report are rendered apart, and a comment keeps their text. Each `max` is in bytes, and must be
 * 4 KiB or more. */
#pragma once

#include "runner/report/outcome.h"

/* What the place where a summary is shown adds to it. All may be NULL, and the URLs are trusted. */
struct summary_options {
    const char *repository_url;
    const char *run_url;
    const char *progress; /* the review is still running */
    /* The URL of each finding's own comment, by its id. These findings get only a line. */
    const json_t *comment_urls;
    bool takes_commands; /* the reader can answer with /glovebox */
    bool is_paused;
    const char *total_cost;     /* of the pull request, in our own words */
    const char *replay_command; /* without the finding's id */
};

enum summary_part {
    PART_RESULTS, /* the broken tests, and what the change does */
    PART_TESTED,  /* what was and was not tested or read */
    PART_DETAILS, /* checks, commands, set-up, network, sandbox and cost */
    PART_COUNT,
};

struct summary_parts {
    char *text[PART_COUNT]; /* each may be NULL */
};

/* `max` is for all of them together. */
struct summary_parts summary_parts_of(const struct outcome *outcome, size_t max);
void summary_parts_free(struct summary_parts *parts);
#define cleanup_summary_parts CLEANUP(summary_parts_free)

/* A new string. `max` must leave 4 KiB beside the parts. */
NEVER_NULL char *render_summary_around(const struct summary_parts *parts,
                                       const struct outcome *outcome,
                                       const struct summary_options *options, size_t max);
/* The same with the outcome's own parts. */
NEVER_NULL char *render_summary(const struct outcome *outcome,
                                const struct summary_options *options, size_t max);
