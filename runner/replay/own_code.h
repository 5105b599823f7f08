/* `replay --dirty` and `--head`: whether the faults still show in the author's own code. */
#pragma once

#include "runner/replay/results.h"
#include "runner/workbench/proof.h"

/* Where that code is. `base` is the review's. If the review tested a merge, so does this: the fault
 * may show only there. It borrows from both arguments. */
struct git_source own_code_source(const struct replay_request *request, struct git_revision base,
                                  bool was_merged);
/* Says that the report's broken checks are not part of the replay, if it has any. */
void own_code_mention_checks(const struct report *report);
/* Runs each script on the head alone, and returns the exit code. */
int own_code_replay(const struct prover *prover, const struct finding_list *findings,
                    const struct replay_request *request, json_t *results);
