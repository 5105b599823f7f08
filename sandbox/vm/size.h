/* How large a VM is. */
#pragma once

#include "sandbox/vm/options.h"

struct vm_size {
    int64_t cpus;
    int64_t memory_mib;
    int64_t disk_mib;
};

/* The whole host, as far as this process may use it. Its disk is the one with the cache. None of
 * this depends on what is free now, so a snapshot, which belongs to one size, stays usable. */
struct vm_size size_of_host(const char *cache_path);
/* Takes each of the three that `options` gives, and derives the others from the host's. */
struct vm_size size_choose(const struct sandbox_options *options, struct vm_size host, bool kvm);

/* The host's memory that is counted for each VM before any has run. A size that the operator wrote
 * is reserved in full. Of a default size at most 2 GiB is, as a VM takes memory only when its guest
 * touches it, and most jobs touch little. memory_watch.h guards the rest. */
int64_t size_reserved_mib(const struct sandbox_options *options);
