/* Words and figures that several formats share. */
#pragma once

#include "base/buf.h"
#include "runner/report/outcome.h"

/* Why a file was left out. An unknown reason is returned as it is, so the result is untrusted. */
NEVER_NULL const char *left_out_in_words(const char *reason);
/* What a reader must know of how the change was tested, to be followed by the target's commit. NULL
 * if it needed no merge. */
const char *merge_in_words(enum merge_state state);
/* Such as "0.25 USD", "under 0.01 USD" or "unknown". */
void wording_add_dollars(struct buf *out, double cost);
/* With commas between the thousands. */
void wording_add_number(struct buf *out, int64_t number);
/* A new string, such as "2 findings, 1 failing check". It is empty if there are none. */
NEVER_NULL char *wording_counts(const struct outcome *outcome);
/* What follows a finding's evidence in a list. A fix that breaks a test is not verified. */
NEVER_NULL const char *wording_fix(const struct finding *finding);

#define BLOCKS_MERGE "Blocks the merge"
#define LETS_MERGE "Does not block the merge"
#define ONLY_READ "This change was read, not tested: no check vouches for it."

/* A new string, such as "`a`, `b`, `c` and 4 more". */
NEVER_NULL char *wording_names(const struct strings *names);
