/* Prepares the sides on threads of their own, so that a conversation can stop waiting for one, and
 * can read its checkout meanwhile. Threads may share it. */
#pragma once

#include "runner/project/sides.h"

struct preparation;

/* Borrows the project, which has been started. Nothing is prepared until it is asked for. The
 * thread that calls this must be the one that frees it. */
MUST_CHECK int preparation_new(struct preparation **out, const struct project *project,
                               struct error *err);
/* Starts preparing the side, unless that has begun. */
void preparation_request(struct preparation *preparation, enum side side);
/* Whether the side has steps that have not ended, so that a VM of it may take long. */
bool preparation_is_pending(const struct preparation *preparation, enum side side);
/* Requests the side and waits while it is pending, but for at most half of the time that is left,
 * and a quarter of an hour. Fails with ETIMEDOUT or ECANCELED. */
MUST_CHECK int preparation_wait(struct preparation *preparation, enum side side, struct error *err);

/* Starts a VM that has the side's checkout, and nothing that a step makes. */
MUST_CHECK int preparation_checkout_box(struct box **out, struct preparation *preparation,
                                        enum side side, struct error *err);
/* Stop its boxes first. */
void preparation_free(struct preparation *preparation);
DEFINE_CLEANUP(struct preparation, preparation_free)
