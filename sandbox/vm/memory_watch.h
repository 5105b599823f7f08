/* Keeps VMs that use more than their reserved memory (size.h) from exhausting the host. If the host
 * is about to run out, the largest of them is killed. Left to the kernel, the victim might be
 * another program, or every process of the container. */
#pragma once

#include "base/memory.h"

#include <sys/types.h>

struct memory_watch;

/* Watches a VMM's process, which must not be reaped before memory_watch_end. `memory_fd` is the
 * file that holds its guest's memory, or -1. `root` is as in host.h. Both are borrowed. */
NEVER_NULL struct memory_watch *memory_watch_start(pid_t pid, int memory_fd, int64_t reserved_mib,
                                                   const char *root);
/* Frees the watch, and returns whether it killed the process. */
bool memory_watch_end(struct memory_watch *watch);
/* The most that any VM of this process has been seen to hold. */
int64_t memory_watch_peak_mib(void);
