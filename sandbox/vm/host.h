/* What the host has, within the limits of this process's cgroups (version 1 or 2). `root` goes
 * before every path under /proc and /sys, and is "" except in tests. */
#pragma once

#include <stdint.h>

struct host_memory {
    int64_t total_mib; /* 0 if it cannot be read */
    int64_t free_mib;  /* with the file cache that the kernel can reclaim */
    int64_t free_swap_mib;
};

struct host_memory host_memory(const char *root);
int64_t host_processors(const char *root);
