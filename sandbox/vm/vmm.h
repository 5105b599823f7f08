/* What machine.c asks of each VMM. */
#pragma once

#include "sandbox/vm/machine.h"

/* A panic or a reboot ends the VMM at once, and only a panic reaches the console. The kernel's disk
 * probe through the firmware (edd) hangs in SeaBIOS 1.16.3. */
#define KERNEL_ARGUMENTS                                                                           \
    "console=ttyS0 loglevel=1 panic=-1 oops=panic pci=off audit=0 apparmor=0 "                     \
    "cryptomgr.notests cgroup_disable=memory edd=off"

/* All borrowed. The guest sees the image, the drive, the machine's disk and the layers, in that
 * order. */
struct launch {
    const struct machine_drives *drives;
    int initramfs_fd;                   /* to boot; -1 to wait for `resume` */
    const struct machine_state *shared; /* for a clone */
    struct deadline deadline;
};

struct vmm {
    const char *name;
    bool emulates; /* it can do without KVM */
    int (*find)(char **path, struct error *err);
    /* Adds how it would be started, so that a change makes snapshots and passed checks stale. */
    void (*describe)(struct hasher *hasher, bool kvm);
    /* Starts the jailed process, and gives the machine its streams. */
    int (*launch)(struct machine *machine, const struct launch *launch, struct error *err);
    /* Both NULL if it has no snapshots. They carry all but the memory and the disk. */
    int (*save)(struct buf *devices, struct machine *machine, struct error *err);
    int (*resume)(struct machine *machine, const struct buf *devices, struct error *err);
    /* With those: where a guest's physical address lies in the memory file, or -1. */
    int64_t (*memory_offset)(int64_t address);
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
