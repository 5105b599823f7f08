/* Saving and resuming through QEMU's monitor. Its answers are as little trusted as the guest's. */
#pragma once

#include "sandbox/vm/machine.h"

MUST_CHECK int qmp_save(struct buf *devices, struct machine *machine, struct error *err);
MUST_CHECK int qmp_resume(struct machine *machine, const struct buf *devices, struct error *err);
