/* What replaying a report and replaying a pull request have in common. */
#pragma once

#include "runner/project/project.h"
#include "runner/replay/results.h"

/* Drops the findings that are not asked for. `origin` names where they are from, for an error. */
MUST_CHECK int replay_choose_findings(struct finding_list *findings,
                                      const struct replay_request *request, const char *origin,
                                      struct error *err);
/* Starts the project, runs the proofs or the shell, and returns the exit code. */
int replay_run(struct project *project, const struct finding_list *findings,
               const struct replay_request *request, json_t *results);
/* Fails, and logs why, if the review ran a merge that could not be made here. */
MUST_CHECK int replay_check_merge(const struct project *project, bool was_merged,
                                  const struct replay_request *request);
