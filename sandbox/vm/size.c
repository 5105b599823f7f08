#include "sandbox/vm/size.h"

#include "sandbox/vm/host.h"

#include <sys/statvfs.h>

enum {
    GIB_IN_MIB = 1024,
    CPUS_MIN = 2,
    CPUS_MAX = 8,
    MEMORY_MIN_MIB = 512,
    MEMORY_USUAL_MIB = 2048,
    /* A guest's kernel writes about 20 MiB of tables for each GiB, and a restore copies them. */
    MEMORY_MAX_MIB = 8192,
    MEMORY_EMULATED_MAX_MIB = 3072,
    DISK_MIN_MIB = 8192,
    DISK_MAX_MIB = 32768,
};

struct vm_size size_of_host(const char *cache_path)
{
    struct statvfs disk;
    bool measured = statvfs(cache_path, &disk) == 0;
    return (struct vm_size){host_processors(""), host_memory("").total_mib,
                            measured ? (int64_t)(disk.f_blocks * disk.f_frsize / MIB) : 0};
}

static int64_t choose_memory(int64_t host_mib, bool kvm)
{
    /* Both sides of a check run at once, and leave a fifth of the host for all else. */
    int64_t share = host_mib * 2 / 5 / GIB_IN_MIB * GIB_IN_MIB;
    if (share >= MEMORY_USUAL_MIB)
        return SMALLER(share, kvm ? MEMORY_MAX_MIB : MEMORY_EMULATED_MAX_MIB);
    if (host_mib == 0)
        return MEMORY_USUAL_MIB;
    /* A small host holds one VM at a time, which gets what the runner leaves. */
    int64_t rest = (host_mib - MEMORY_MIN_MIB) / MEMORY_MIN_MIB * MEMORY_MIN_MIB;
    return SMALLER(LARGER(rest, MEMORY_MIN_MIB), MEMORY_USUAL_MIB);
}

static int64_t choose_cpus(int64_t host_cpus, int64_t memory_mib, bool kvm)
{
    /* QEMU's emulator has races between its processors (tests/lab/README.md), which more of them
     * would meet more often. */
    if (!kvm)
        return CPUS_MIN;
    /* Compilers and test runners start a worker on each processor, and each needs memory. */
    int64_t cpus = SMALLER(host_cpus, memory_mib / GIB_IN_MIB);
    return LARGER(SMALLER(cpus, CPUS_MAX), CPUS_MIN);
}

/* The disk is a sparse file, which takes only the room of what is written. It grows by doubling,
 * since some file systems report a size that varies a little. */
static int64_t choose_disk(int64_t host_mib)
{
    int64_t disk = DISK_MIN_MIB;
    while (disk < DISK_MAX_MIB && 2 * disk <= host_mib / 4)
        disk *= 2;
    return disk;
}

struct vm_size size_choose(const struct sandbox_options *options, struct vm_size host, bool kvm)
{
    int64_t memory =
        options->memory_mib ? options->memory_mib : choose_memory(host.memory_mib, kvm);
    return (struct vm_size){options->cpus ? options->cpus : choose_cpus(host.cpus, memory, kvm),
                            memory,
                            options->disk_mib ? options->disk_mib : choose_disk(host.disk_mib)};
}

int64_t size_reserved_mib(const struct sandbox_options *options)
{
    return options->memory_mib ? options->memory_mib : MEMORY_USUAL_MIB;
}
