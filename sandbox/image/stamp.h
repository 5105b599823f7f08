/* Tells when a large cached file must be read again to know that it is whole. Hashing it costs more
 * than starting a VM, so a stamp made after one good reading stands in for the next ones. */
#pragma once

#include "base/memory.h"

/* A new string that differs once the file was written, replaced or copied, even if its time was put
 * back. It also differs each day, as a failing disk changes a file and none of its times. */
NEVER_NULL char *stamp_of(int fd);
bool stamp_holds(const char *stamp, int fd);
