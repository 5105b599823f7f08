/* The start of each life of a VM, booted, restored or cloned, and the pause before it is saved. */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/guest/boot.h"
#include "sandbox/guest/groups.h"
#include "sandbox/guest/net/net.h"
#include "sandbox/guest/rehearsal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define WARM_FILE_MAX (4 * MIB)

enum { NS_PER_SECOND = 1000000000 };

static const char *const default_environment[] = {
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME=/root",
    "USER=root",
    "LANG=C.UTF-8",
    "TERM=dumb",
    NULL};

static int set_clock(int64_t nanoseconds, struct error *err)
{
    struct timespec now = {nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
    return clock_settime(CLOCK_REALTIME, &now) < 0 ? error_set(err, errno, "set the clock") : 0;
}

/* Adding entropy alone would leave clones with one stream until the kernel's next reseed. */
static int reseed(struct wire_field seed, struct error *err)
{
    cleanup_free struct rand_pool_info *pool = xmalloc(sizeof *pool + seed.length);
    pool->buf_size = (int)seed.length;
    pool->entropy_count = pool->buf_size * 8;
    memcpy(pool->buf, seed.bytes, seed.length);
    cleanup_fd int fd = open("dev/urandom", O_WRONLY | O_CLOEXEC);
    if (fd < 0 || ioctl(fd, RNDADDENTROPY, pool) < 0 || ioctl(fd, RNDRESEEDCRNG) < 0)
        return error_set(err, errno, "reseed");
    return 0;
}

static void set_built_in(struct strings *env, const char *const *assignments)
{
    for (; *assignments; assignments++)
        variables_set(env, *assignments);
}

static void set_received(struct strings *env, struct wire_field list)
{
    for (struct wire_field assignment; wire_take(&assignment, &list);)
        variables_set(env, assignment.bytes);
}

int serve_wake(struct agent *agent, struct request *request, struct error *err)
{
    enum { SEED, DRIVE_FOLDER, GREETING, IMAGE_ENV, USER_ENV, REHEARSE, FIELD_COUNT };
    struct wire_field fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (request_field(&fields[i], request, err) < 0)
            return -1;
    if (fields[REHEARSE].length)
        rehearsal_begin();
    if (set_clock(request->value, err) < 0 || reseed(fields[SEED], err) < 0)
        return -1;
    if (fields[DRIVE_FOLDER].length && boot_drive(fields[DRIVE_FOLDER].bytes, err) < 0)
        return -1;
    if (net_attach(agent->egress_fd, fields[GREETING].bytes, fields[GREETING].length, err) < 0)
        return -1;

    strings_free(&agent->env);
    set_built_in(&agent->env, default_environment);
    set_received(&agent->env, fields[IMAGE_ENV]);
    set_built_in(&agent->env, net_environment);
    set_received(&agent->env, fields[USER_ENV]);
    return groups_hold(false, err);
}

/* Only reads: none of the image's code runs before a snapshot. */
int serve_warm(struct agent *agent, struct request *request, struct error *err)
{
    static const char *const under_every_command[] = {
        "/bin/sh", "/etc/ld.so.cache", "/lib64/ld-linux-x86-64.so.2",
        "/lib/x86_64-linux-gnu/libc.so.6", "/lib/ld-musl-x86_64.so.1"};
    (void)agent, (void)request, (void)err;
    for (size_t i = 0; i < COUNT_OF(under_every_command); i++) {
        cleanup_fd int fd = open(under_every_command[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        char sink[64 * KIB];
        for (size_t done = 0; fd >= 0 && done < WARM_FILE_MAX && read(fd, sink, sizeof sink) > 0;)
            done += sizeof sink;
    }
    rehearsal_prepare();
    sync();
    return 0;
}

int serve_sleep(struct agent *agent, struct request *request, struct error *err)
{
    (void)agent, (void)request;
    rehearsal_prepare();
    return groups_hold(true, err);
}
