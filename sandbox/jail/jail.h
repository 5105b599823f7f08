/* Starts a program that handles hostile bytes, confined by glovebox-jail (Landlock and seccomp).
 *
 * It runs with an empty environment, no capability, and as `nobody` if we are root. It can read
 * `readable` and its libraries, which are the system's or else the bundle's, and write only to
 * its descriptors. It cannot start, signal or trace a process, listen, or open a Unix socket; a
 * connected stream socketpair is fine. A refused system call fails with EPERM. */
#pragma once

#include "base/process.h"

enum jail_role {
    JAIL_PACKER,
    JAIL_QEMU, /* may also use /dev/kvm; opening any file with plain O_RDWR gives descriptor 0 */
    JAIL_FIRECRACKER, /* may also use /dev/kvm and accept connections; see supervisor.h */
    /* Stays the runner's user, whose repository it reads. Root keeps CAP_DAC_OVERRIDE, as that
     * repository may be another user's; Landlock still decides which paths it reaches. */
    JAIL_GIT,
    JAIL_GATE, /* may also connect by TCP and UDP, and read resolver files and system CAs */
};

struct jail {
    enum jail_role role;
    /* NULL, or NULL-terminated files and folders; missing ones are skipped. `nobody` may be unable
     * to reach a path, so pass a user's file as a descriptor instead. */
    const char *const *readable;
    const char *writable;   /* for JAIL_GIT: NULL, or a folder where it may write regular files */
    uint64_t file_size_max; /* in bytes; 0 is no limit */
    uint64_t memory_max;    /* of its address space, in bytes; 0 is no limit */
};

/* As process_spawn; `spec->env` is ignored. The program may lie in a folder that only we can enter.
 * A descriptor of a regular file can be opened again as /proc/self/fd/N, with no more access than
 * it has, if the file's mode lets `nobody` do so. Fails, with the remedy, if any part of the
 * confinement is unavailable. */
MUST_CHECK int jail_spawn(struct process *out, const struct jail *jail,
                          const struct process_spec *spec, struct error *err);

/* For JAIL_FIRECRACKER: also gives the caller the descriptor for supervisor_start. Without a
 * supervisor, the calls that it would decide fail. */
MUST_CHECK int jail_spawn_supervised(struct process *out, int *notify_fd, const struct jail *jail,
                                     const struct process_spec *spec, struct error *err);
