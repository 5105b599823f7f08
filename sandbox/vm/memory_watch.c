#include "sandbox/vm/memory_watch.h"

#include "base/io.h"
#include "base/task.h"
#include "sandbox/vm/host.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TICK_US = 100000,
    /* Several guests can take this much between two ticks. */
    HOST_FREE_MIN_MIB = 512,
    /* The time that the kernel gets to free a killed VM's memory. */
    AFTER_KILL_MS = 2000,
};

struct memory_watch {
    pid_t pid;
    int sizes_fd; /* its /proc/PID/statm */
    int memory_fd;
    int64_t reserved_mib;
    const char *root;
    bool killed;
    struct memory_watch *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct memory_watch *watches;
static bool is_ticking;
static int64_t peak_mib;
static struct deadline next_kill;

static int64_t resident_mib(const struct memory_watch *watch)
{
    char sizes[128] = "";
    const char *second =
        pread(watch->sizes_fd, sizes, sizeof sizes - 1, 0) > 0 ? strchr(sizes, ' ') : NULL;
    return second ? strtoll(second, NULL, 10) * getpagesize() / (int64_t)MIB : 0;
}

static void kill_if_host_is_short(struct memory_watch *watch)
{
    struct host_memory host = host_memory(watch->root);
    if (host.total_mib == 0 || host.free_mib + host.free_swap_mib >= HOST_FREE_MIN_MIB)
        return;
    watch->killed = true;
    kill(watch->pid, SIGKILL);
    /* The VM's owner may not look at it for minutes, and until then the file keeps its pages. */
    if (watch->memory_fd >= 0)
        (void)!ftruncate(watch->memory_fd, 0);
    next_kill = deadline_in(AFTER_KILL_MS);
}

/* Returns whether any VM is left. */
static bool tick(void)
{
    LOCK_SCOPE(&lock);
    struct memory_watch *largest = NULL;
    int64_t largest_mib = 0;
    for (struct memory_watch *watch = watches; watch; watch = watch->next) {
        int64_t held = resident_mib(watch);
        peak_mib = LARGER(peak_mib, held);
        if (held > watch->reserved_mib && held > largest_mib) {
            largest = watch;
            largest_mib = held;
        }
    }
    if (largest && deadline_passed(next_kill))
        kill_if_host_is_short(largest);
    is_ticking = watches;
    return is_ticking;
}

static void *keep_ticking(void *unused)
{
    do
        usleep(TICK_US);
    while (tick());
    return unused;
}

struct memory_watch *memory_watch_start(pid_t pid, int memory_fd, int64_t reserved_mib,
                                        const char *root)
{
    cleanup_free char *path = xasprintf("/proc/%d/statm", pid);
    struct memory_watch *watch = xmalloc(sizeof *watch);
    LOCK_SCOPE(&lock);
    *watch = (struct memory_watch){.pid = pid,
                                   .sizes_fd = open(path, O_RDONLY | O_CLOEXEC),
                                   .memory_fd = memory_fd,
                                   .reserved_mib = reserved_mib,
                                   .root = root,
                                   .next = watches};
    watches = watch;
    /* The thread is not a task, as it outlives the one that starts it. If it cannot be started, the
     * next VM tries again. */
    pthread_t thread;
    if (!is_ticking && pthread_create(&thread, NULL, keep_ticking, NULL) == 0) {
        pthread_detach(thread);
        is_ticking = true;
    }
    return watch;
}

bool memory_watch_end(struct memory_watch *watch)
{
    LOCK_SCOPE(&lock);
    struct memory_watch **link = &watches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    bool killed = watch->killed;
    fd_close(&watch->sizes_fd);
    free(watch);
    return killed;
}

int64_t memory_watch_peak_mib(void)
{
    LOCK_SCOPE(&lock);
    return peak_mib;
}
