/* The settings that a caller chooses for its VMs. */
#pragma once

#include "sandbox/policy/network.h"

enum vmm_kind { VMM_QEMU, VMM_FIRECRACKER };
enum accel_kind { ACCEL_AUTO, ACCEL_KVM, ACCEL_TCG };
enum box_user { BOX_USER_ROOT, BOX_USER_RUNNER };

struct sandbox_options {
    char *image; /* "default", a built image's name, or an OCI reference */
    /* A repository or a report chose the image, so it may not name a host file or a private
     * address, and is fetched without a login. */
    bool image_untrusted;
    struct strings private_images; /* prefixes of references that are trusted all the same */
    /* Each of these three is 0 to have it derived from the host (size.h). */
    int64_t cpus;
    int64_t memory_mib;
    int64_t disk_mib;
    bool snapshot; /* false boots every VM that has no frozen state to start from */
    enum vmm_kind vmm;
    enum accel_kind accel;
    enum box_user user; /* runs the commands, and owns the drives' files */
    struct network_policy network;
    struct strings env; /* NAME=VALUE for every command, over the image's own */
};
