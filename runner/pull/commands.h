/* The slash commands that start no review: `ask`, `dismiss`, `pause`, and any unknown one. */
#pragma once

#include "runner/pull/pull_run.h"

MUST_CHECK int commands_answer(struct pull_run *run, const struct pull_review_request *request,
                               struct error *err);
