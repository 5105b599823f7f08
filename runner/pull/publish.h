/* Merges reports and posts the result. They come from jobs that ran a pull request's code, so they
 * choose nothing: the caller names the target, the settings come from the default branch and the
 * operator, and what is remembered as reviewed is worked out from git. */
#pragma once

#include "runner/render/output.h"

struct publish_request {
    struct strings paths;
    const char *pr; /* these two may be NULL */
    const char *id;
    struct strings config_paths;
    bool dry_run;
};

/* Returns the exit code. */
int publish_reports(const struct publish_request *request, const struct output_options *output);
