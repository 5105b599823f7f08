/* All that the VMs of one run have in common. It does not change once it is open. */
#pragma once

#include "base/buf.h"
#include "sandbox/image/store.h"
#include "sandbox/vm/size.h"

struct blueprint {
    const struct workdir *workdir;
    const struct vmm *vmm;
    char *vmm_path;
    char *mkfs_path;
    bool kvm;
    struct vm_size size;
    int64_t reserved_mib; /* of its memory (size.h) */
    /* Held open, so that a rebuild or a prune cannot take them from a run. */
    struct stored kernel;
    struct stored modules;
    struct stored image;
    int kernel_fd;
    int modules_fd;
    int image_fd;
    struct buf agent; /* the program itself */
};

/* Finds every part, naming a missing one with its remedy. `kvm` and the size are left to
 * the caller. */
MUST_CHECK int blueprint_open(struct blueprint **out, const struct sandbox_options *options,
                              const struct workdir *workdir, struct error *err);
/* Returns a digest of the VMM and its arguments, the kernel, the image and the agent. It leaves out
 * the number of CPUs and the memory and disk sizes. */
struct digest blueprint_identity(const struct blueprint *blueprint);
void blueprint_close(struct blueprint *blueprint);
DEFINE_CLEANUP(struct blueprint, blueprint_close)
