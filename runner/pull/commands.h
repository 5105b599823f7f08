/* The comments that start no review: `ask`, `dismiss`, `pause`, `help`, an unknown command, and a
 * plain reply in a finding's thread. */
#pragma once

#include "runner/pull/pull_run.h"

/* `has_model` says whether this run could ask one. */
MUST_CHECK int commands_answer(struct pull_run *run, const struct pull_review_request *request,
                               bool has_model, struct error *err);
