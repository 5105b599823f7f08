/* Spreads work on many files over two threads.
 *
 * A repository answers one query at a time, so the second thread gets a copy of it, with
 * glovebox-git processes of its own. There is no third, because a hostile change can make each
 * thread's process use QUERY_MEMORY_MAX. */
#pragma once

#include "runner/git/repository.h"

/* `repository` is the one to query, and is valid only during the call. */
typedef int parallel_job(void *context, const struct repository *repository, size_t index,
                         struct error *err);

/* Runs the job once for each index below `count`, in no fixed order. After a failure no more jobs
 * start, and the first failure is returned. */
MUST_CHECK int parallel_for_each(const struct repository *repository, size_t count,
                                 parallel_job *job, void *context, struct error *err);
