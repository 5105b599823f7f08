/* Hard caps on dollars, tokens and minutes, shared by all of a run's conversations and threads. */
#pragma once

#include "base/deadline.h"
#include "runner/config/settings.h"
#include "runner/report/report.h"

struct budget;

/* Takes one of `shares` equal parts of the dollars and tokens. The minutes count from `start_ms`
 * (clock_ms), and some of them are kept back for publishing. */
NEVER_NULL struct budget *budget_new(const struct budget_setting *caps, int64_t shares,
                                     int64_t start_ms);
/* When reviewing must stop. */
struct deadline budget_deadline(const struct budget *budget);
/* Overwrites `out` with what has been spent, in all and by each model. */
void budget_receipt(struct budget *budget, struct usage *out);
/* Running totals for progress lines. The cost is NAN if a price is unknown. */
void budget_spent(struct budget *budget, int64_t *tokens, double *cost_usd);
void budget_free(struct budget *budget);
DEFINE_CLEANUP(struct budget, budget_free)
