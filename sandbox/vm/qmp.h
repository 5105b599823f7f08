/* Saving, resuming and learning of disk errors through QEMU's monitor. Its answers are as little
 * trusted as the guest's. */
#pragma once

#include "sandbox/vm/machine.h"

/* The node of the machine's own disk. */
#define QMP_DISK_NODE "scratch"

/* Has a QEMU that boots start to send events. qmp_resume does the same for one that resumes. */
MUST_CHECK int qmp_begin(struct machine *machine, struct deadline deadline, struct error *err);
/* Reads the events that have arrived, and sets the machine's `disk_error`. */
void qmp_read_events(struct machine *machine);
MUST_CHECK int qmp_save(struct buf *devices, struct machine *machine, struct error *err);
MUST_CHECK int qmp_resume(struct machine *machine, const struct buf *devices, struct error *err);
