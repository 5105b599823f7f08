/* Running out of memory. The kernel may spend minutes reading the same code from disk again and
 * again before it kills a process, so the agent asks it to sooner. */
#pragma once

#include "base/buf.h"

enum { PRESSURE_CHECK_MS = 1000 };

/* Call it at least that often; more is cheap. */
void pressure_check(void);
/* Says so if a process was killed since the last call. */
void pressure_note(struct buf *note);
