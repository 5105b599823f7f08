/* One VMM process with its memory, disk and streams, whichever VMM it is. */
#pragma once

#include "base/process.h"
#include "sandbox/vm/blueprint.h"
#include "sandbox/wire/wire.h"

#define MACHINE_DEVICES_MAX (16 * MIB)

enum { NO_DRIVE = -1 };

/* The read-only devices beside the image. All borrowed. */
struct machine_drives {
    int drive_fd; /* or NO_DRIVE */
    int layer_fds[WIRE_LAYERS_MAX];
    size_t layer_count;
};

#define MACHINE_NO_DRIVES (&(const struct machine_drives){.drive_fd = NO_DRIVE})

/* A descriptor that the machine does not have is -1. */
struct machine {
    const struct blueprint *blueprint;
    struct process process;
    int64_t timer_khz; /* as the guest measured it at boot */
    int console_fd;    /* unless the console is in the VMM's log; read only after a failure */
    int control_fd;
    int egress_fd;
    int monitor_fd; /* for commands to the VMM itself */
    bool resumed;   /* rather than booted */
    bool cloned;
    /* The machine owns these two. A clone has no memory file, and its disk may hold only what it
     * changed. */
    int memory_fd;
    int disk_fd;
    int disk_error;                  /* as machine_disk_error last found it */
    unsigned full_disks_before;      /* see machine.c */
    struct memory_watch *watch;      /* NULL if all of its memory is reserved */
    bool evicted;                    /* the watch killed it */
    struct firecracker *firecracker; /* what only that VMM needs */
};

/* A stopped machine. Start from MACHINE_STATE_EMPTY. */
struct machine_state {
    int memory_fd;
    int disk_fd;
    struct buf devices;
};

#define MACHINE_STATE_EMPTY ((struct machine_state){-1, -1, {.max = MACHINE_DEVICES_MAX}})

/* Returns once the agent is ready. It boots again if the guest hangs or measures its timer wrongly.
 * With `for_snapshot` the timer check is stricter, because every restored VM inherits the error. */
MUST_CHECK int machine_boot(struct machine **out, const struct blueprint *blueprint,
                            const struct machine_drives *drives, bool for_snapshot,
                            struct error *err);
/* Makes one attempt to boot, and does not check the timer. */
MUST_CHECK int machine_try_boot(struct machine **out, const struct blueprint *blueprint,
                                const struct machine_drives *drives, struct deadline deadline,
                                struct error *err);

/* These two start a VMM, which loads in the background until machine_resume. The first continues
 * from a copy of `state`, and so can be saved again. */
MUST_CHECK int machine_restore(struct machine **out, const struct blueprint *blueprint,
                               const struct machine_state *state,
                               const struct machine_drives *drives, struct error *err);
/* This continues from `state` itself, which the VMM can only read; what the guest writes is
 * private. */
MUST_CHECK int machine_clone(struct machine **out, const struct blueprint *blueprint,
                             const struct machine_state *state, const struct machine_drives *drives,
                             struct error *err);

/* The drive may have grown since the VMM started. */
MUST_CHECK int machine_resume(struct machine *machine, const struct machine_state *state,
                              struct error *err);

bool machine_can_save(const struct machine *machine);
/* Returns the bytes of host memory that the machine uses. It must be one that can be saved. */
uint64_t machine_memory_held(const struct machine *machine);
/* Ends the VMM and moves its memory and disk, made unchangeable, to `out`. `spare`, unless NULL, is
 * the guest's map of the memory to discard (WIRE_SLEEP); a wrong one harms only that guest. */
MUST_CHECK int machine_save(struct machine_state *out, struct machine *machine,
                            const struct buf *spare, struct error *err);
/* 0, or the errno value with which the host has refused a write to the machine's disk. The guest
 * sees only an I/O error then, and has lost data. Nothing that the guest says decides this. */
int machine_disk_error(struct machine *machine);
/* For a machine that has failed: whether it was killed because the host's memory ran out. Call it
 * before stopping `process`. */
bool machine_was_evicted(struct machine *machine);
/* Whether its disk is a whole file system, and not only the changes to a shared one. */
bool machine_owns_disk(const struct machine *machine);
/* Ends the VMM and gives the caller the disk, read-only. */
MUST_CHECK int machine_take_disk(int *out, struct machine *machine, struct error *err);
/* Rewrites the error of a stream or of the monitor to say what happened to the VM, and appends the
 * VM's last output. Leaves a cancellation as it is. Returns -1. */
int machine_explain(const struct machine *machine, struct error *err);
void machine_stop(struct machine *machine);
DEFINE_CLEANUP(struct machine, machine_stop)

void machine_state_free(struct machine_state *state);
#define cleanup_machine_state CLEANUP(machine_state_free)
