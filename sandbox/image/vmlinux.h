/* The ELF kernel inside a bzImage, which is what Firecracker boots. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define VMLINUX_MAX (256 * MIB)

MUST_CHECK int vmlinux_extract(struct buf *out, const struct buf *bzimage, struct error *err);
