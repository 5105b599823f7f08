#include "sandbox/vm/host.h"

#include "base/io.h"
#include "base/text.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TABLE_MAX (64 * KIB)

/* The whole file, or an empty string. */
static char *read_table(const char *folder, const char *name)
{
    cleanup_free char *path = xasprintf("%s/%s", folder, name);
    struct buf content = {.max = TABLE_MAX};
    struct error ignored;
    (void)!file_read(&content, path, &ignored);
    return buf_take(&content);
}

/* The number after `label`, or 0. For no limit, a cgroup has "max" or -1. */
static int64_t number_after(const char *table, const char *label)
{
    const char *found = strstr(table, label);
    int64_t number = found ? strtoll(found + strlen(label), NULL, 10) : 0;
    return LARGER(number, 0);
}

static int64_t read_number(const char *folder, const char *name, const char *label)
{
    cleanup_free char *table = read_table(folder, name);
    return number_after(table, label);
}

/* Adds the folders of this process's cgroup and its ancestors, as each may have a limit. Some do
 * not exist in a container, whose own cgroup is mounted in the place of the topmost. */
static void list_cgroups(struct strings *folders, const char *root, const char *controller)
{
    cleanup_free char *table = read_table(root, "proc/self/cgroup");
    cleanup_free char *wanted = xasprintf(",%s,", controller);
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        /* The line of version 2 names no controller. */
        cleanup_free char *listed = xasprintf(",%s,", controllers);
        if (*controllers && !strstr(listed, wanted))
            continue;
        for (char *end = line + strlen(line); end; end = strrchr(line, '/')) {
            *end = '\0';
            *list_add(folders) =
                xasprintf("%s/sys/fs/cgroup/%s%s", root, *controllers ? controller : "", line);
        }
    }
}

struct host_memory host_memory(const char *root)
{
    static const struct {
        const char *limit, *usage, *active_cache, *inactive_cache;
    } versions[] = {
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_active_file ",
         "\ntotal_inactive_file "},
        {"memory.max", "memory.current", "\nactive_file ", "\ninactive_file "},
    };
    const int64_t kib = KIB, mib = MIB;
    cleanup_free char *info = read_table(root, "proc/meminfo");
    struct host_memory memory = {number_after(info, "MemTotal:") / kib,
                                 number_after(info, "MemAvailable:") / kib,
                                 number_after(info, "SwapFree:") / kib};
    const int64_t machine_mib = memory.total_mib;
    cleanup_strings struct strings folders = {0};
    list_cgroups(&folders, root, "memory");
    list_each (folder, &folders) {
        for (size_t i = 0; i < COUNT_OF(versions); i++) {
            int64_t limit = read_number(*folder, versions[i].limit, "") / mib;
            if (limit == 0 || limit >= machine_mib)
                continue;
            cleanup_free char *stat = read_table(*folder, "memory.stat");
            int64_t used = read_number(*folder, versions[i].usage, "") -
                           number_after(stat, versions[i].active_cache) -
                           number_after(stat, versions[i].inactive_cache);
            memory.total_mib = SMALLER(memory.total_mib, limit);
            memory.free_mib = SMALLER(memory.free_mib, LARGER(limit - used / mib, 0));
            /* A container is seldom allowed to swap. */
            memory.free_swap_mib = 0;
        }
    }
    return memory;
}

/* A quota of one and a half processors keeps two busy. */
static int64_t within_quota(int64_t count, int64_t quota, int64_t period)
{
    return quota && period ? SMALLER(count, (quota + period - 1) / period) : count;
}

int64_t host_processors(const char *root)
{
    cpu_set_t allowed;
    int64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    cleanup_strings struct strings folders = {0};
    list_cgroups(&folders, root, "cpu");
    list_each (folder, &folders) {
        cleanup_free char *both = read_table(*folder, "cpu.max");
        count = within_quota(count, number_after(both, ""), number_after(both, " "));
        count = within_quota(count, read_number(*folder, "cpu.cfs_quota_us", ""),
                             read_number(*folder, "cpu.cfs_period_us", ""));
    }
    return count;
}
