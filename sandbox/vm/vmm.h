/* What machine.c asks of each VMM. */
#pragma once

#include "sandbox/arch/arch.h"
#include "sandbox/vm/machine.h"

/* A panic or a reboot ends the VMM at once, and only a panic reaches the console. With
 * init_on_alloc, a guest that reserves its free memory (guest/spare.h) would write to all of it,
 * and the host would have to supply every page. */
#define KERNEL_ARGUMENTS                                                                           \
    "loglevel=1 panic=-1 oops=panic audit=0 apparmor=0 cryptomgr.notests "                         \
    "cgroup_disable=memory init_on_alloc=0 " ARCH_KERNEL_ARGUMENTS

/* All borrowed. The guest sees the image, the drive, the machine's disk and the layers, in that
 * order. */
struct launch {
    const struct machine_drives *drives;
    int initramfs_fd;                  /* to boot, or else -1 */
    const struct machine_state *state; /* to wait for `resume`, or else NULL */
    struct deadline deadline;
};

struct vmm {
    const char *name;
    bool emulates;        /* it can do without KVM */
    bool shares_files;    /* it runs the guest in its memory file, and a clone on a qcow2 overlay */
    int64_t memory_start; /* the guest's physical address of its first byte of memory */
    int (*find)(char **path, struct error *err);
    /* Hashes the VMM's configuration, so that changing it invalidates snapshots and cached
     * checks. */
    void (*describe)(struct hasher *hasher, bool kvm);
    /* Starts the jailed process, and gives the machine its streams, at the latest in `resume`. */
    int (*launch)(struct machine *machine, const struct launch *launch, struct error *err);
    /* These save and restore the CPU and device state, which is everything but the memory and the
     * disk. */
    int (*save)(struct buf *devices, struct machine *machine, struct error *err);
    int (*resume)(struct machine *machine, const struct buf *devices, struct error *err);
    /* Sets the machine's `disk_error` if a write has failed. If NULL, the VMM does not report that,
     * and the host's free space decides. */
    void (*read_disk_errors)(struct machine *machine);
    /* NULL, or frees what `launch` added to the machine, before the process is reaped. */
    void (*release)(struct machine *machine);
};

extern const struct vmm vmm_qemu;
extern const struct vmm vmm_firecracker;

/* The descriptor for one of the WIRE_LAYERS_MAX devices, or NO_DRIVE. */
static inline int launch_layer_fd(const struct launch *launch, size_t slot)
{
    return slot < launch->drives->layer_count ? launch->drives->layer_fds[slot] : NO_DRIVE;
}

/* For the jail: the largest file that the VMM of this blueprint has reason to write. */
uint64_t vmm_file_size_max(const struct blueprint *blueprint);
