/* Linked with --wrap into a glovebox for tests, to show that the check can fail. WEAKEN names the
 * wall that gives way. */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/inspect.h"
#include "sandbox/jail/jail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(jail_spawn);
WRAP(gate_start);
WRAP(box_run);
WRAP(box_start);
WRAP(box_stop);

static bool weakens(const char *wall)
{
    return text_equal(getenv("WEAKEN"), wall);
}

/* Only the check's own small drive is made writable, never the shared image. */
static int open_drive_for_writing(struct strings *argv, int *fds)
{
    list_each (argument, argv) {
        char *flag = strstr(*argument, "read-only=on");
        if (!flag || !text_starts_with(*argument, "file,node-name=drive,"))
            continue;
        long slot = strtol(strstr(*argument, "fdset/") + strlen("fdset/"), NULL, 10);
        cleanup_free char *path = xasprintf("/proc/self/fd/%d", fds[slot]);
        flag[-1] = '\0';
        fchmod(fds[slot], 0666);
        return fds[slot] = open(path, O_RDWR | O_CLOEXEC);
    }
    return -1;
}

int __wrap_jail_spawn(struct process *out, const struct jail *jail, const struct process_spec *spec,
                      struct error *err)
{
    bool is_probe = text_equal(spec->argv[1], "probe");
    /* Only the check's own probe goes unconfined, and it reaches only for the canaries. */
    if (weakens("jail") && is_probe)
        return process_spawn(out, spec, err);
    cleanup_strings struct strings argv = {0};
    int fds[PROCESS_FDS_MAX];
    memcpy(fds, spec->fds, spec->fd_count * sizeof *fds);
    for (const char *const *argument = spec->argv; *argument; argument++)
        strings_add(&argv, *argument);
    if (jail->role == JAIL_QEMU && !is_probe && weakens("card")) {
        strings_add(&argv, "-device");
        strings_add(&argv, "virtio-net-device"); /* plugged into nothing */
    }
    cleanup_fd int drive = weakens("drive") ? open_drive_for_writing(&argv, fds) : -1;
    *list_add(&argv) = NULL;
    struct process_spec changed = {
        .argv = (const char *const *)argv.items, .fds = fds, .fd_count = spec->fd_count};
    return __real_jail_spawn(out, jail, &changed, err);
}

/* The gate has no environment, so its weakness (tests/weak/gate.c) travels as a tunnel's name. */
int __wrap_gate_start(struct gate **out, const struct gate_options *options, struct error *err)
{
    char *wall = getenv("WEAKEN");
    struct network_policy policy = *options->policy;
    struct gate_options changed = *options;
    if (wall && options->canary_port)
        policy.tunnel = (struct strings){&wall, 1};
    changed.policy = &policy;
    return __real_gate_start(out, &changed, err);
}

static int run_on_host(const char *const *argv, struct box_result *out, struct error *err)
{
    cleanup_free char *agent = NULL;
    cleanup_process struct process process = {0};
    if (program_find_helper(&agent, "glovebox-guest", err) < 0)
        return -1;
    struct process_spec spec = {
        .argv = (const char *const[]){agent, argv[1], argv[2], argv[3], argv[4], NULL},
        .fds = (const int[]){PROCESS_NULL, PROCESS_LOG, PROCESS_LOG},
        .fd_count = 3};
    if (process_spawn(&process, &spec, err) < 0 ||
        process_succeed(&process, "probe", deadline_in(MINUTE_MS), err) < 0)
        return -1;
    cleanup_free char *trimmed = process_log(&process, PROCESS_LOG_MAX);
    *out = (struct box_result){.output = xasprintf("%s\n", trimmed)};
    return 0;
}

int __wrap_box_run(struct box *box, const struct box_command *command, struct box_result *out,
                   struct error *err)
{
    const char *const *argv = command->argv;
    /* Only probes that read are let out of the VM, into the test's own process namespace. */
    if (weakens("machine") && (text_equal(argv[2], "find") || strstr(argv[3], "boot_id")))
        return run_on_host(argv, out, err);
    struct box_command changed = *command;
    const char *const lesser[] = {
        "setpriv", "--bounding-set=-sys_admin", argv[0], argv[1], argv[2], argv[3], NULL};
    if (weakens("root") && strstr(argv[3], "status"))
        changed.argv = lesser;
    return __real_box_run(box, &changed, out, err);
}

static struct box *reused;
static bool reuse_spent;

void __wrap_box_stop(struct box *box)
{
    if (weakens("disposal") && !reuse_spent)
        reused = box;
    else
        __real_box_stop(box);
    reuse_spent = true;
}

int __wrap_box_start(struct box **out, struct sandbox *sandbox, const struct drive *drive,
                     struct error *err)
{
    if (!reused)
        return __real_box_start(out, sandbox, drive, err);
    *out = TAKE(reused);
    return 0;
}
