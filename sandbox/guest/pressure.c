#include "sandbox/guest/pressure.h"

#include "base/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { AVAILABLE_MIN_KIB = 16 * 1024, AVAILABLE_MIN_SHARE = 64, STARVED_CHECKS_MAX = 3 };

/* The number after `label` in one of the kernel's tables, or -1. It allocates nothing. */
static long long read_counter(const char *path, const char *label)
{
    static char table[8 * KIB];
    cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (ssize_t got; fd >= 0 && (got = read(fd, table + length, sizeof table - 1 - length)) > 0;)
        length += (size_t)got;
    table[length] = '\0';
    const char *line = strstr(table, label);
    return line ? strtoll(line + strlen(label), NULL, 10) : -1;
}

static bool is_starved(void)
{
    long long available = read_counter("/proc/meminfo", "MemAvailable:");
    long long total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / (long)KIB;
    return available >= 0 && available < LARGER(AVAILABLE_MIN_KIB, total / AVAILABLE_MIN_SHARE);
}

void pressure_check(void)
{
    static struct deadline next;
    static int starved;
    if (!deadline_passed(next))
        return;
    starved = is_starved() ? starved + 1 : 0;
    if (starved >= STARVED_CHECKS_MAX) {
        cleanup_fd int trigger = open("/proc/sysrq-trigger", O_WRONLY | O_CLOEXEC);
        if (trigger >= 0 && write(trigger, "f", 1) == 1)
            starved = 0;
    }
    next = deadline_in(PRESSURE_CHECK_MS);
}

void pressure_note(struct buf *note)
{
    static long long noted;
    long long kills = read_counter("/proc/vmstat", "\noom_kill ");
    if (kills > noted)
        buf_add_text(note, "The VM ran out of memory, and the kernel killed a process. ");
    noted = LARGER(kills, noted);
}
