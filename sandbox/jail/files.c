/* Which files a jailed program can open: Landlock, from ABI 1 on. What older ABIs leave open
 * (truncation, device ioctls, sockets, signals) is closed by the system call filter. */
#include "base/io.h"
#include "sandbox/arch/arch.h"
#include "sandbox/jail/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITE LANDLOCK_ACCESS_FS_WRITE_FILE
#define MANAGE_FILES (READ | WRITE | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE)
#define RUN (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE)
/* Every right of ABI 1. Linking and renaming across folders is always refused with it. */
#define HANDLED ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)

static const char *const host_libraries[] = {"/usr/lib",       "/usr/lib64",       "/lib", "/lib64",
                                             "/usr/local/lib", "/etc/ld.so.cache", NULL};

static const char *const for_all[] = {
    "/dev/urandom", "/sys/devices/system/cpu/online",
    /* Language runtimes and sanitizers read these about their own process. */
    "/proc/self/maps", "/proc/self/cmdline", "/proc/self/environ", NULL};

static const char *const for_gate[] = {"/etc/resolv.conf",
                                       "/etc/hosts",
                                       "/etc/host.conf",
                                       "/etc/nsswitch.conf",
                                       "/etc/gai.conf",
                                       "/etc/ssl/certs",
                                       "/etc/ssl/openssl.cnf",
                                       "/usr/share/ca-certificates",
                                       "/usr/local/share/ca-certificates",
                                       NULL};

static int grant_fd(int ruleset, int fd, uint64_t access, struct error *err)
{
    struct stat st;
    if (fstat(fd, &st) < 0)
        return error_set(err, errno, "stat");
    if (!S_ISDIR(st.st_mode))
        access &= ~LANDLOCK_ACCESS_FS_READ_DIR;
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    /* EBADFD means a file that is in no folder, such as a memfd. Landlock does not restrict those,
     * so they need no rule. */
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0 &&
        errno != EBADFD)
        return error_set(err, errno, "add a Landlock rule");
    return 0;
}

static int grant_path(int ruleset, const char *path, uint64_t access, struct error *err)
{
    cleanup_fd int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd >= 0 && grant_fd(ruleset, fd, access, err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}

static int grant_reading(int ruleset, const char *const *paths, struct error *err)
{
    for (; paths && *paths; paths++)
        if (grant_path(ruleset, *paths, READ, err) < 0)
            return -1;
    return 0;
}

static int grant_descriptors(int ruleset, int fd_count, struct error *err)
{
    for (int fd = STDERR_FILENO + 1; fd < fd_count; fd++) {
        struct stat st;
        if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
            continue;
        int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
        uint64_t access = mode == O_RDWR ? READ | WRITE : mode == O_WRONLY ? WRITE : READ;
        if (grant_fd(ruleset, fd, access, err) < 0)
            return -1;
    }
    return 0;
}

static int grant_program(int ruleset, const struct program *program, struct error *err)
{
    if (grant_fd(ruleset, program->fd, RUN, err) < 0)
        return -1;
    if (program->loader.program_fd < 0)
        return grant_path(ruleset, ARCH_LOADER, RUN, err) < 0
                   ? -1
                   : grant_reading(ruleset, host_libraries, err);
    return grant_fd(ruleset, program->loader.program_fd, RUN, err) < 0
               ? -1
               : grant_fd(ruleset, program->loader.libraries_fd, READ, err);
}

int files_create_ruleset(int *ruleset, const struct jail *jail, const struct program *program,
                         int fd_count, struct error *err)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = HANDLED};
    cleanup_fd int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        return error_set(err, errno,
                         "Landlock is not available (use Linux 5.13 or later with `landlock` in "
                         "its lsm= list; in a container, allow the landlock_* system calls)");
    if (grant_program(rules, program, err) < 0 ||
        grant_path(rules, "/dev/null", READ | WRITE, err) < 0 ||
        grant_reading(rules, for_all, err) < 0 || grant_reading(rules, jail->readable, err) < 0 ||
        grant_descriptors(rules, fd_count, err) < 0)
        return -1;
    if (jail->writable && grant_path(rules, jail->writable, MANAGE_FILES, err) < 0)
        return -1;
    if (jail->role == JAIL_GATE && grant_reading(rules, for_gate, err) < 0)
        return -1;
    if (role_uses_kvm(jail->role) && grant_path(rules, "/dev/kvm", READ | WRITE, err) < 0)
        return -1;
    if (jail->role == JAIL_FIRECRACKER &&
        grant_path(rules, ".", LANDLOCK_ACCESS_FS_MAKE_SOCK, err) < 0)
        return -1;
    *ruleset = fd_take(&rules);
    return 0;
}

int files_confine(int ruleset, struct error *err)
{
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return error_set(err, errno, "enforce the Landlock rules");
    return 0;
}
