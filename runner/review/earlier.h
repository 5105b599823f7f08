/* Finds out what became of the findings that earlier runs posted. runner/finding/reconcile.h has
 * the rules. Loading, replaying and judging go in this order, and the replay may be left out. */
#pragma once

#include "runner/finding/reconcile.h"
#include "runner/review/reverts.h"
#include "runner/workbench/proof.h"

/* All zeros is a first review. */
struct earlier {
    struct finding_list findings; /* with their lines moved to this head */
    struct recheck *rechecks;     /* one for each, until they have been judged */
    struct reverts reverts;
};

/* Names the commits that this file will compare with. `source` borrows from `history`. */
void earlier_list_commits(struct git_source *source, const struct review_history *history);
/* Has files that an earlier run reviewed read again, where what happened since calls for that. Call
 * it after selection_make, and before the batches are made. */
void earlier_reopen_files(struct earlier *earlier, struct report *report,
                          const struct project *project, const struct review_history *history);

/* Copies the findings that were posted, and follows their lines to the current commits. */
void earlier_load(struct earlier *earlier, const struct source *current,
                  const struct finding_list *posted);
/* Whether any earlier finding has a reproducer to replay, which needs a VM. */
bool earlier_has_replays(const struct earlier *earlier);
MUST_CHECK int earlier_replay(struct earlier *earlier, struct report *report,
                              const struct prover *prover, struct error *err);
/* Sets their standings from what is known. Further calls do nothing. */
void earlier_judge(struct earlier *earlier);
/* They must have been judged. */
void earlier_free(struct earlier *earlier);
