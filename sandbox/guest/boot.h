/* From the initramfs to a writable image with a drive in it. */
#pragma once

#include "sandbox/guest/agent.h"

/* On the scratch disk. Cached layers depend on these names. */
#define ROOT_CHANGES "image"
#define WORK_CHANGES "drive"
#define DOCKER_FOLDER "docker"

/* Loads the drivers and opens the two streams unless they come by vsock. */
MUST_CHECK int boot_devices(struct agent *agent, bool use_vsock, struct error *err);
/* The rate that the kernel measured for its only timer, or 0. If the host was busy just then, it
 * can be so wrong that timers fire late, without pause, or never. */
int64_t boot_timer_khz(void);
/* Waits until what was printed has left the VM. */
void boot_drain_console(void);

/* Makes the image, under an overlay on the scratch disk, the root. Runs nothing from it. The
 * working folder stays in the initramfs, where the devices are mounted. */
MUST_CHECK int boot_root(struct agent *agent, struct error *err);
/* Makes a new root with the first `count` layers over the image. The files that were written since
 * the boot are not in it. Like the drive, the layers' devices have not been read before. */
MUST_CHECK int boot_layers(unsigned count, struct error *err);
/* Shows the drive, if it is `present`, at WIRE_WORK_FOLDER, over what the layers have there. Before
 * this the drive has not been read, so a snapshot can be restored with any. */
MUST_CHECK int boot_drive(bool present, unsigned layer_count, struct error *err);
/* Opens the work folder as it was mounted, and the overlay's folder with what was written since. */
MUST_CHECK int boot_open_work_views(int *original, int *upper, struct error *err);

/* Creates `target` if it is missing. */
MUST_CHECK int mount_at(const char *target, const char *type, const char *source,
                        unsigned long flags, const char *options, struct error *err);
