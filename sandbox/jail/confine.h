/* The steps by which glovebox-jail confines itself before it executes the jailed program. */
#pragma once

#include "base/bundle.h"
#include "sandbox/jail/jail.h"

static inline bool role_uses_kvm(enum jail_role role)
{
    return role == JAIL_QEMU || role == JAIL_FIRECRACKER;
}

struct program {
    int fd;
    struct bundle_loader loader; /* BUNDLE_NO_LOADER for a program of the host's */
    bool needs_loader;           /* it is the bundle's, and not static */
};

/* Gives the caller a Landlock ruleset for the role, the program, and descriptors below `fd_count`.
 * Paths are opened now, while we may still reach them. */
MUST_CHECK int files_create_ruleset(int *ruleset, const struct jail *jail,
                                    const struct program *program, int fd_count, struct error *err);
MUST_CHECK int files_confine(int ruleset, struct error *err);

/* Allows only the system calls that the role needs. `*notify_fd` receives the seccomp notify
 * descriptor, or -1 if the role has no supervisor. */
MUST_CHECK int syscalls_confine(int *notify_fd, enum jail_role role, struct error *err);
