/* glovebox-jail REPORT_FD ROLE FILE_SIZE_MAX MEMORY_MAX WRITABLE [READABLE]... -- PROGRAM
 * [ARGUMENT]...
 *
 * Confines itself and executes PROGRAM, which keeps the descriptors below REPORT_FD. If any step
 * fails, it writes the reason to REPORT_FD and runs nothing. Only jail_spawn starts it. */
#include "base/fd_passing.h"
#include "base/io.h"
#include "base/text.h"
#include "sandbox/jail/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534, FIRST_READABLE = 6, EXIT_REFUSED = 125 };

/* The program is executed by descriptor, because `nobody` may be unable to enter its folder. If its
 * mode does not let `nobody` run it, this gives a copy in memory instead. */
static int open_file(int *out, const char *path, struct error *err)
{
    cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return error_set(err, errno, "open %s", path);
    if (geteuid() != 0 || (st.st_mode & (S_IROTH | S_IXOTH)) == (S_IROTH | S_IXOTH)) {
        *out = fd_take(&fd);
        return 0;
    }
    *out = memfd_create("program", MFD_CLOEXEC);
    if (*out < 0 || sendfile(*out, fd, NULL, (size_t)st.st_size) != st.st_size)
        return error_set(err, errno, "copy %s", path);
    return 0;
}

/* A launcher could not start the loader from inside the jail, so we do its work. */
static int open_program(struct program *out, const char *path, struct error *err)
{
    cleanup_free char *launcher = bundle_file(BUNDLE_LAUNCHERS, basename(path));
    cleanup_free char *dynamic = bundle_file(BUNDLE_PROGRAMS, basename(path));
    out->needs_loader = launcher && dynamic;
    if (launcher && bundle_loader_open(&out->loader, bundle_root(), err) < 0)
        return -1;
    return open_file(&out->fd, out->needs_loader ? dynamic : path, err);
}

static void close_program(struct program *program)
{
    fd_close(&program->fd);
    bundle_loader_close(&program->loader);
}

static void execute(const struct program *program, enum jail_role role, char **command)
{
    /* QEMU has no option for the folder of its modules, of which the emulator is one. */
    static char modules[] = "QEMU_MODULE_DIR=" BUNDLE_QEMU_FILES;
    if (program->needs_loader)
        bundle_exec(&program->loader, program->fd, command,
                    (char *[]){role == JAIL_QEMU ? modules : NULL, NULL});
    else
        execveat(program->fd, "", command, (char *[]){NULL}, AT_EMPTY_PATH);
}

static int become_nobody(enum jail_role role, struct error *err)
{
    struct stat kvm = {0};
    bool joins_kvm = role_uses_kvm(role) && stat("/dev/kvm", &kvm) == 0 && kvm.st_gid != 0;
    if (setgroups(joins_kvm ? 1 : 0, &kvm.st_gid) < 0 || setresgid(NOBODY, NOBODY, NOBODY) < 0 ||
        setresuid(NOBODY, NOBODY, NOBODY) < 0)
        return error_set(err, errno,
                         "change from root to user %d (run as an ordinary user, or give the "
                         "container that user and CAP_SETUID and CAP_SETGID)",
                         NOBODY);
    return 0;
}

static int drop_privileges(enum jail_role role, struct error *err)
{
    pid_t parent = getppid();
    if (geteuid() == 0 && role != JAIL_GIT && become_nobody(role, err) < 0)
        return -1;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {0};
    if (geteuid() == 0 && syscall(SYS_capget, &header, held) == 0)
        kept->permitted = kept->effective = held->permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
    if (syscall(SYS_capset, &header, kept) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_set(err, errno, "drop capabilities");
    /* A change of user clears the parent-death signal. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        return error_set(err, 0, "the runner is gone");
    return 0;
}

/* A `max` of 0 leaves the limit as it is. */
static bool lower_limit(int resource, uint64_t max)
{
    struct rlimit limit;
    if (getrlimit((unsigned)resource, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max = SMALLER(limit.rlim_cur, max);
    return max == 0 || setrlimit((unsigned)resource, &limit) == 0;
}

static int set_limits(const struct jail *jail, struct error *err)
{
    if (!lower_limit(RLIMIT_FSIZE, jail->file_size_max) ||
        !lower_limit(RLIMIT_AS, jail->memory_max) ||
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}) < 0)
        return error_set(err, errno, "set resource limits");
    return 0;
}

static int run_confined(const struct jail *jail, int report_fd, char **command, struct error *err)
{
    CLEANUP(close_program) struct program program = {.fd = -1, .loader = BUNDLE_NO_LOADER};
    cleanup_fd int ruleset = -1;
    int notify_fd = -1;
    if (open_program(&program, command[0], err) < 0 ||
        files_create_ruleset(&ruleset, jail, &program, report_fd, err) < 0 ||
        set_limits(jail, err) < 0 || drop_privileges(jail->role, err) < 0 ||
        files_confine(ruleset, err) < 0 || syscalls_confine(&notify_fd, jail->role, err) < 0)
        return -1;
    if (notify_fd >= 0 && (fcntl(notify_fd, F_SETFD, FD_CLOEXEC) < 0 ||
                           fd_passing_send(report_fd, "", 1, notify_fd) < 0))
        return error_set(err, errno, "hand over the seccomp notify descriptor");
    execute(&program, jail->role, command);
    return error_set(err, errno, "run %s", command[0]);
}

int main(int argc, char **argv)
{
    int separator = FIRST_READABLE;
    while (separator < argc && strcmp(argv[separator], "--") != 0)
        separator++;
    int64_t report_fd;
    int64_t role;
    int64_t size_max;
    int64_t memory_max;
    if (separator + 1 >= argc || !text_to_integer(&report_fd, argv[1], 0, PROCESS_FDS_MAX) ||
        !text_to_integer(&role, argv[2], JAIL_PACKER, JAIL_GATE) ||
        !text_to_integer(&size_max, argv[3], 0, INT64_MAX) ||
        !text_to_integer(&memory_max, argv[4], 0, INT64_MAX) ||
        fcntl((int)report_fd, F_SETFD, FD_CLOEXEC) < 0) {
        fputs("glovebox-jail is started by glovebox, not by hand\n", stderr);
        return EXIT_REFUSED;
    }
    argv[separator] = NULL;
    struct jail jail = {.role = (enum jail_role)role,
                        .readable = (const char *const *)argv + FIRST_READABLE,
                        .writable = *argv[5] ? argv[5] : NULL,
                        .file_size_max = (uint64_t)size_max,
                        .memory_max = (uint64_t)memory_max};
    struct error err;
    if (run_confined(&jail, (int)report_fd, argv + separator + 1, &err) < 0)
        dprintf((int)report_fd, "%s", err.message);
    return EXIT_REFUSED;
}
