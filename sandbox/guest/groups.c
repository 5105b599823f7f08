#include "sandbox/guest/groups.h"

#include "base/io.h"
#include "sandbox/guest/children.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTROLLERS "+cpu +pids"

enum { KILL_WAIT_MS = 10000, KILL_PAUSE_MS = 10, NAME_SIZE = 16 };

static int commands_fd = -1;
static unsigned created;
static LIST_OF(unsigned) living;
static bool holding;

static int set(int folder, const char *name, const char *value, struct error *err)
{
    cleanup_fd int fd = openat(folder, name, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, value, strlen(value)) < 0)
        return error_set(err, errno, "write %s", name);
    return 0;
}

/* False also when the file cannot be read. */
static bool lacks(int folder, const char *name, const char *line)
{
    char text[128] = {0};
    cleanup_fd int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, text, sizeof text - 1) > 0 && !strstr(text, line);
}

static int create_folder(int *out, int parent, const char *name, struct error *err)
{
    *out = mkdirat(parent, name, 0755) < 0 ? -1 : openat(parent, name, O_RDONLY | O_CLOEXEC);
    return *out < 0 ? error_set(err, errno, "create the control group %s", name) : 0;
}

int groups_setup(struct error *err)
{
    cleanup_fd int root = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);
    if (set(root, "cgroup.subtree_control", CONTROLLERS, err) < 0 ||
        create_folder(&commands_fd, root, "commands", err) < 0)
        return -1;
    return set(commands_fd, "cgroup.subtree_control", CONTROLLERS, err);
}

int group_create(int *out, struct error *err)
{
    cleanup_free char *name = xasprintf("%u", ++created);
    cleanup_free char *limit = xasprintf("%d", GROUP_TASKS_MAX);
    if (create_folder(out, commands_fd, name, err) < 0)
        return -1;
    *list_add(&living) = created;
    return set(*out, "pids.max", limit, err);
}

void group_kill(int group)
{
    struct error ignored;
    /* A fork that races with the kill can escape it, so first there is no room for one. */
    if (set(group, "pids.max", "0", &ignored) < 0)
        return;
    struct deadline deadline = deadline_in(KILL_WAIT_MS);
    while (set(group, "cgroup.kill", "1", &ignored) == 0 &&
           lacks(group, "cgroup.events", "populated 0\n") && !deadline_passed(deadline))
        children_poll(NULL, 0, deadline_in(KILL_PAUSE_MS));
}

/* Returns whether the group is gone. */
static bool sweep(unsigned number, struct buf *note)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%u", number);
    cleanup_fd int group = openat(commands_fd, name, O_RDONLY | O_CLOEXEC);
    if (lacks(group, "pids.events", "max 0\n") && lacks(group, "pids.max", "0\n")) {
        group_kill(group);
        buf_printf(note, "%s reached the limit of %d processes and threads, which were ended. ",
                   number == created ? "The command" : "An earlier command", GROUP_TASKS_MAX);
    }
    return unlinkat(commands_fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

void groups_sweep(struct buf *note)
{
    size_t kept = 0;
    list_each (number, &living)
        if (!sweep(*number, note))
            living.items[kept++] = *number;
    living.count = kept;
}

int groups_hold(bool held, struct error *err)
{
    if (held == holding)
        return 0;
    holding = held;
    return set(commands_fd, "cgroup.freeze", held ? "1" : "0", err);
}
