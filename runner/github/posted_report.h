/* What reviews have posted on a pull request, read back by someone who did not post it. */
#pragma once

#include "runner/github/target.h"
#include "runner/report/report.h"

struct posted_report {
    struct github github;
    struct target target;
    /* The last summary's commits and broken checks, and the findings of the summary and the inline
     * comments. All of it is untrusted. */
    struct report report;
    bool is_in_progress;
    json_t *comment_urls; /* by a finding's id */
    char *replay_command; /* without a finding's id */
};

/* Fills a zeroed `out`, which must be freed after an error too. `pr` is OWNER/REPO#N. It needs no
 * token for a public repository.
 *
 * Anyone can post a marker, so only the comments of `author` count. If that is NULL, they are those
 * of github-actions[bot], or of our token's account if the bot has posted no review. `workflow` may
 * be NULL too. */
MUST_CHECK int posted_report_load(struct posted_report *out, const char *pr, const char *workflow,
                                  const char *author, struct error *err);
/* Logs an error, and returns the exit code: for one that may pass, not that of a user's mistake. */
int posted_report_fail(const struct error *err);
void posted_report_free(struct posted_report *posted);
