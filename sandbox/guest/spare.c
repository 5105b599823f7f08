#include "sandbox/guest/spare.h"

#include "base/io.h"
#include "sandbox/wire/wire.h"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <stdio.h>
#include <unistd.h>

#define HUGE_PAGES "/proc/sys/vm/nr_hugepages"
/* Left free, so that the agent can answer and nothing is killed for want of memory. */
#define HEADROOM (64 * MIB)

static bool reserved;

static bool set(const char *path, size_t value)
{
    cleanup_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%zu\n", value) > 0;
}

static bool has_huge_pages(void)
{
    char count = 0;
    cleanup_fd int fd = open(HUGE_PAGES, O_RDONLY | O_CLOEXEC);
    return fd < 0 || read(fd, &count, 1) != 1 || count != '0';
}

void spare_reserve(struct buf *map)
{
    enum { FILES_AND_INODES = 3 };
    /* The project's own huge pages could not be told from ours. */
    if (has_huge_pages())
        return;
    sync();
    set("/proc/sys/vm/drop_caches", FILES_AND_INODES);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t unused = (size_t)sysconf(_SC_AVPHYS_PAGES) * page;
    reserved = unused > HEADROOM && set(HUGE_PAGES, (unused - HEADROOM) / WIRE_SPARE_BLOCK);

    cleanup_fd int table = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC);
    uint64_t flags;
    off_t step = (off_t)(WIRE_SPARE_BLOCK / page * sizeof flags);
    for (off_t at = 0; table >= 0 && pread(table, &flags, sizeof flags, at) > 0; at += step)
        buf_add_char(map, (char)(flags >> KPF_HUGE & 1));
}

void spare_release(void)
{
    if (reserved)
        reserved = !set(HUGE_PAGES, 0);
}
