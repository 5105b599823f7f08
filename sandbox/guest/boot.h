/* From the initramfs to a writable image with a drive in it. */
#pragma once

#include "sandbox/guest/agent.h"

/* Loads the drivers and opens the two streams. */
MUST_CHECK int boot_devices(struct agent *agent, bool use_vsock, struct error *err);
/* The rate that the kernel measured for its only timer, or 0. If the host was busy just then, it
 * can be so wrong that timers fire late, without pause, or never. */
int64_t boot_timer_khz(void);
/* Waits until what was printed has left the VM. */
void boot_drain_console(void);

/* Makes the image, under an overlay on the scratch disk, the root. Runs nothing from it. The
 * working folder stays in the initramfs, where the layers are mounted. */
MUST_CHECK int boot_root(struct agent *agent, struct error *err);
/* Shows the drive at `folder`, under an overlay. Before this the drive has not been read, so a
 * snapshot can be restored with any. */
MUST_CHECK int boot_drive(const char *folder, struct error *err);

/* Creates `target` if it is missing. */
MUST_CHECK int mount_at(const char *target, const char *type, const char *source,
                        unsigned long flags, const char *options, struct error *err);
