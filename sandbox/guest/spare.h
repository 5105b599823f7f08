/* Lets the host take back memory that the guest only used for its file cache.
 *
 * The host cannot tell a free page from one in use, and a list of free pages would be out of date
 * as soon as the kernel allocated again. So the free memory is reserved as huge pages, which the
 * kernel neither touches nor hands out, and the host is told where those lie. */
#pragma once

#include "base/buf.h"

/* Empties the file cache and reserves what is free. Appends one byte for each WIRE_SPARE_BLOCK of
 * physical addresses: 1 if its content may be discarded. A failure only reserves less. */
void spare_reserve(struct buf *map);
/* Makes the reserved memory usable again, if there is any. */
void spare_release(void);
