/* Decides the system calls of a jailed Firecracker that no filter can decide by itself.
 *
 * Firecracker signals its threads with tkill, whose argument could as well name another process,
 * and it creates its two listening sockets itself. The filter makes those calls wait, and a thread
 * of ours answers them through the seccomp notify descriptor. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <sys/types.h>

struct supervisor;

/* Takes over `*notify_fd`. Stop the supervisor before `pid` is reaped. */
MUST_CHECK int supervisor_start(struct supervisor **out, int *notify_fd, pid_t pid,
                                struct error *err);
/* From now on the process cannot make a socket. Call it before the guest runs untrusted code. */
void supervisor_forbid_sockets(struct supervisor *supervisor);
void supervisor_stop(struct supervisor *supervisor);
DEFINE_CLEANUP(struct supervisor, supervisor_stop)
