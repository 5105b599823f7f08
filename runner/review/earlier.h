/* Finds out what became of the findings that earlier runs posted. runner/finding/reconcile.h has
 * the rules. They are judged by their lines as they are loaded, which is what the conversations
 * are told, and again when their replays have ended. */
#pragma once

#include "runner/finding/reconcile.h"
#include "runner/review/news.h"
#include "runner/review/reverts.h"
#include "runner/workbench/proof.h"

struct earlier_replay {
    size_t index;           /* among the findings */
    struct finding finding; /* a copy that has not been judged */
    struct recheck recheck;
    bool was_run;
    int result;
    struct error err;
};

/* All zeros is a first review. */
struct earlier {
    struct finding_list findings; /* with their lines moved to this head */
    LIST_OF(struct earlier_replay) replays;
    const struct prover *prover;
    struct news *news;
    struct task *task; /* while the replays run */
    struct reverts reverts;
};

/* Names the commits that this file will compare with. `source` borrows from `history`. */
void earlier_list_commits(struct git_source *source, const struct review_history *history);
/* Has files that an earlier run reviewed read again, where what happened since calls for that. Call
 * it after selection_make, and before the batches are made. */
void earlier_reopen_files(struct earlier *earlier, struct report *report,
                          const struct project *project, const struct review_history *history);

/* Copies the findings that were posted, and follows their lines to the current commits. With
 * `reuses_results`, none is replayed again on the code that the last review replayed it on. */
void earlier_load(struct earlier *earlier, const struct source *current,
                  const struct review_history *history, bool reuses_results);
/* Whether any earlier finding has a reproducer to replay, which needs a VM. */
bool earlier_has_replays(const struct earlier *earlier);
/* They run in the background, and change no finding until one of the next two is called. */
MUST_CHECK int earlier_start_replays(struct earlier *earlier, const struct prover *prover,
                                     struct news *news, struct error *err);
MUST_CHECK int earlier_await_replays(struct earlier *earlier, struct report *report,
                                     struct error *err);
void earlier_cancel_replays(struct earlier *earlier);
void earlier_free(struct earlier *earlier);
