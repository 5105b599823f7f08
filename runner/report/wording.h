/* Words and figures that several formats share. */
#pragma once

#include "base/buf.h"
#include "runner/common/merge_state.h"

/* Why a file was left out. An unknown reason is returned as it is, so the result is untrusted. */
NEVER_NULL const char *left_out_in_words(const char *reason);
/* What a reader must know of how the change was tested, to be followed by the target's commit. NULL
 * if it needed no merge. */
const char *merge_in_words(enum merge_state state);
/* Such as "0.25 USD", or "unknown". */
void wording_add_dollars(struct buf *out, double cost);
/* With commas between the thousands. */
void wording_add_number(struct buf *out, int64_t number);
#define ONLY_READ "This change was read, not tested: no check vouches for it."

/* A new string, such as "`a`, `b`, `c` and 4 more". */
NEVER_NULL char *wording_names(const struct strings *names);
