/* The requests that follow a VM's boot, restore or clone, and those that precede saving its state.
 */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/arch/arch.h"
#include "sandbox/guest/boot.h"
#include "sandbox/guest/groups.h"
#include "sandbox/guest/net/net.h"
#include "sandbox/guest/spare.h"
#include "sandbox/guest/tcg_warmup.h"
#include "sandbox/guest/user.h"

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

/* Adding entropy alone would leave all clones with the same random numbers until the kernel's next
 * reseed. The device's path is relative to the initramfs. */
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

static void prepend_path(struct strings *env, const char *folders)
{
    list_each (variable, env)
        if (*folders && text_starts_with(*variable, "PATH="))
            replace_text(variable, xasprintf("PATH=%s:%s", folders, *variable + strlen("PATH=")));
}

static void set_environment(struct agent *agent, const struct wire_field *fields)
{
    struct strings *env = &agent->env;
    strings_free(env);
    set_built_in(env, default_environment);
    set_received(env, fields[WAKE_IMAGE_ENV]);
    if (agent->as_runner)
        set_built_in(env, user_environment);
    set_built_in(env, net_environment);
    set_received(env, fields[WAKE_BOX_ENV]);
    set_received(env, fields[WAKE_USER_ENV]);
    prepend_path(env, agent->as_runner ? USER_PROGRAMS : "");
    prepend_path(env, fields[WAKE_PATH].bytes);
}

static int mount_files(const struct wire_field *fields, struct error *err)
{
    int64_t layers;
    if (!text_to_integer(&layers, fields[WAKE_LAYERS].bytes, 0, WIRE_LAYERS_MAX))
        return error_set(err, EPROTO, "the number of layers");
    /* A layer has the CA of the run that built it, so the network's files are made again. */
    if (layers > 0 && (boot_layers((unsigned)layers, err) < 0 || net_reserve_files(err) < 0))
        return -1;
    return boot_drive(fields[WAKE_DRIVE].length > 0, (unsigned)layers, err);
}

int serve_wake(struct agent *agent, struct agent_request *request, struct error *err)
{
    struct wire_field fields[WAKE_FIELDS];
    for (size_t i = 0; i < WAKE_FIELDS; i++)
        if (request_field(&fields[i], request, err) < 0)
            return -1;
    spare_release();
    if (fields[WAKE_WARM_UP].length)
        tcg_warmup_begin();
    if (set_clock(request->value, err) < 0 || reseed(fields[WAKE_SEED], err) < 0 ||
        mount_files(fields, err) < 0)
        return -1;
    /* A clone has the user already. */
    if (fields[WAKE_RUNNER].length && !agent->as_runner && user_create(&request->note, err) < 0)
        return -1;
    agent->as_runner = fields[WAKE_RUNNER].length > 0;
    struct wire_field greeting = fields[WAKE_GREETING];
    if (net_attach(agent->egress_fd, greeting.bytes, greeting.length, err) < 0)
        return -1;
    set_environment(agent, fields);
    return groups_freeze(false, err);
}

/* Only reads: none of the image's code runs before a snapshot. */
int serve_warm(struct agent *agent, struct agent_request *request, struct error *err)
{
    static const char *const under_every_command[] = {"/bin/sh", "/etc/ld.so.cache", ARCH_LOADER,
                                                      ("/lib/" ARCH_GNU "-linux-gnu/libc.so.6"),
                                                      ("/lib/ld-musl-" ARCH_GNU ".so.1")};
    (void)agent, (void)request, (void)err;
    for (size_t i = 0; i < COUNT_OF(under_every_command); i++) {
        cleanup_fd int fd = open(under_every_command[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        char sink[64 * KIB];
        for (size_t done = 0; fd >= 0 && done < WARM_FILE_MAX && read(fd, sink, sizeof sink) > 0;)
            done += sizeof sink;
    }
    tcg_warmup_prepare();
    sync();
    return 0;
}

int serve_sleep(struct agent *agent, struct agent_request *request, struct error *err)
{
    tcg_warmup_prepare();
    if (groups_freeze(true, err) < 0)
        return -1;
    cleanup_buf struct buf map = {.max = WIRE_REPLY_MAX};
    if (request->value)
        spare_reserve(&map);
    return map.length ? agent_send(agent, WIRE_STDOUT, 0, map.data, map.length, err) : 0;
}
