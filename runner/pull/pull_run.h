/* What `review` and `publish` share when their target is on GitHub. */
#pragma once

#include "runner/config/settings.h"
#include "runner/github/pull.h"
#include "runner/pull/review.h"
#include "runner/render/output.h"

/* The Actions runner kills a step ten seconds after its first signal. */
#define CANCEL_GRACE_MS (7 * SECOND_MS)

struct pull_run {
    struct github github;
    struct target target;
    struct pull pull;
    struct report report;
    bool posting;    /* the result goes to the pull request */
    bool annotating; /* the findings go to Actions annotations instead */
    bool concluding; /* the result also goes to the required check */
    bool refused;    /* the operator must fix something: exit with EXIT_USAGE */
    char *answer;    /* replaces the report in the job summary, or NULL */
    char *git_url;
    struct review_options options; /* the request's, as the command changes them; all borrowed */
};

/* Fills a zeroed run, as far as it gets. The arguments are those of target_resolve and pull_open.
 */
MUST_CHECK int pull_run_open(struct pull_run *run, const char *pr, const char *base, const char *id,
                             struct error *err);
/* Fills in the report's repository, pull request, head, run URL and runner where they are unset. */
void pull_run_label(struct pull_run *run);
/* Where the target's commits are. It borrows from the run. */
struct git_source pull_run_git_source(struct pull_run *run);
/* Completes `job` from the target, and opens the review, which borrows it. */
NEVER_NULL struct review *pull_run_open_review(struct pull_run *run,
                                               const struct pull_review_request *request,
                                               struct review_job *job);
/* Runs that review, or skips it if `skip` gives a reason. This replaces the run's report, but
 * keeps its notes. */
void pull_run_review(struct pull_run *run, struct review *review, const char *skip);
/* Makes the report `skipped` for this reason, and returns 0. */
PRINTF_LIKE(2, 3) int pull_run_skip(struct pull_run *run, const char *format, ...);
/* Marks the error at hand as one that the operator must put right, and returns -1. */
int pull_run_refuse(struct pull_run *run);
MUST_CHECK int pull_run_require_token(struct pull_run *run, struct error *err);
/* Posts the report, or else leaves it to the annotations. */
MUST_CHECK int pull_run_post(struct pull_run *run, struct error *err);
/* Takes the settings under `github`. */
void pull_run_configure(struct pull_run *run, const struct settings *settings);
/* Posts the report of a review that skip_reason left out. The comments must have been loaded. */
MUST_CHECK int pull_run_post_skipped(struct pull_run *run, struct error *err);
/* Switches from posting to annotations, and says why in the log and the report. */
void pull_run_degrade(struct pull_run *run, const char *why);
/* Calls pull_run_degrade if `err` says that the token is read-only and this is an Actions run.
 * Otherwise it returns -1. */
MUST_CHECK int pull_run_degrade_if_read_only(struct pull_run *run, const struct error *err);
/* Logs an error and fails the report with it. */
void pull_run_fail(struct pull_run *run, const struct error *err);
/* Writes the required check, the annotations, the job summary and the outputs, delivers the report,
 * frees the run and returns the exit code. */
MUST_CHECK int pull_run_finish(struct pull_run *run, const struct output_options *output);
