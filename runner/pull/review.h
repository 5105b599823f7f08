/* A review of something on GitHub: the event of an Actions run, or `--pr`. */
#pragma once

#include "runner/render/output.h"
#include "runner/review/review.h"

struct pull_review_request {
    const struct review_options *options;
    const struct output_options *output;
    const char *pr;   /* OWNER/REPO#N, or a number in Actions; NULL follows the event */
    const char *base; /* for a branch with no pull request, or NULL */
    const char *id;   /* or NULL */
    bool post;        /* --post: outside Actions, nothing is posted without it */
    bool dry_run;
};

/* Returns the exit code. */
int review_pull(const struct pull_review_request *request);
