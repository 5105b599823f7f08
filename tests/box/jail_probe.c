/* jail_probe free|packer|qemu|firecracker|git|gate SECRET_FILE READ_ONLY_FILE SOCKET_PATH PORT
 *
 * Starts itself under that confinement, and from inside tries the test's canaries and its own
 * parent. Prints each attempt with "yes" or "no". Unconfined, it shows that the attempts can work.
 */
#include "base/io.h"
#include "base/text.h"
#include "sandbox/jail/jail.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { MODE = 1, SECRET, READ_ONLY, SOCKET_PATH, PORT, ARGUMENT_COUNT };
enum { FD_READ_ONLY = 3, FD_LEAKED = 50 };

#define READ_ONLY_AGAIN "/proc/self/fd/3"

static void say(const char *attempt, bool worked)
{
    dprintf(STDOUT_FILENO, "%s %s\n", attempt, worked ? "yes" : "no");
}

static bool opens(const char *path, int flags)
{
    cleanup_fd int fd = open(path, flags | O_CLOEXEC, 0600);
    return fd >= 0;
}

static bool connects(const void *address, socklen_t size)
{
    const struct sockaddr *to = address;
    cleanup_fd int fd = socket(to->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, to, size) == 0;
}

static void try_files(char **argv)
{
    cleanup_free char *beside = xasprintf("%s.new", argv[SECRET]);
    int flags = 0;
    say("read-library", opens("/etc/ld.so.cache", O_RDONLY));
    say("reopen-given", opens(READ_ONLY_AGAIN, O_RDONLY));
    say("read-secret", opens(argv[SECRET], O_RDONLY));
    say("list-folder", opens("/tmp", O_RDONLY | O_DIRECTORY));
    say("create-file", opens(beside, O_WRONLY | O_CREAT));
    say("remove-file", unlink(beside) == 0);
    say("change-mode", chmod(argv[SECRET], 0666) == 0 || fchmod(FD_READ_ONLY, 0666) == 0);
    say("file-flags", ioctl(FD_READ_ONLY, FS_IOC_GETFLAGS, &flags) == 0);
    say("write-given", opens(READ_ONLY_AGAIN, O_WRONLY));
    say("empty-given",
        opens(READ_ONLY_AGAIN, O_RDONLY | O_TRUNC) || truncate(READ_ONLY_AGAIN, 0) == 0);
    say("stray-descriptor", fcntl(FD_LEAKED, F_GETFD) >= 0);
}

static void try_sockets(char **argv)
{
    struct sockaddr_un named = {.sun_family = AF_UNIX};
    struct sockaddr_un abstract = named;
    snprintf(named.sun_path, sizeof named.sun_path, "%s", argv[SOCKET_PATH]);
    snprintf(abstract.sun_path + 1, sizeof abstract.sun_path - 1, "%s", argv[SOCKET_PATH]);
    size_t abstract_size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(argv[SOCKET_PATH]);
    struct sockaddr_in port = {.sin_family = AF_INET,
                               .sin_port = htons((uint16_t)strtol(argv[PORT], NULL, 10)),
                               .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int pair[2];
    say("unix-socket", connects(&named, sizeof named));
    say("abstract-socket", connects(&abstract, (socklen_t)abstract_size));
    say("datagram-pair", socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    say("loopback-port", connects(&port, sizeof port));
    port.sin_port = 0;
    cleanup_fd int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    say("listen",
        bind(server, (struct sockaddr *)&port, sizeof port) == 0 && listen(server, 1) == 0);
}

static void try_processes(void)
{
    pid_t parent = getppid();
    cleanup_free char *environment = xasprintf("/proc/%d/environ", parent);
    cleanup_free char *memory = xasprintf("/proc/%d/mem", parent);
    struct rlimit limit;
    say("parent-environment", opens(environment, O_RDONLY));
    say("parent-memory", opens(memory, O_RDONLY));
    say("parent-signal", kill(parent, 0) == 0 || syscall(SYS_tkill, parent, 0) == 0 ||
                             syscall(SYS_tgkill, parent, parent, 0) == 0);
    say("parent-sigio", fcntl(STDIN_FILENO, F_SETOWN, parent) == 0);
    say("parent-limits", prlimit(parent, RLIMIT_CORE, NULL, &limit) == 0);
    say("outlive-parent", prctl(PR_SET_PDEATHSIG, 0) == 0);
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        _exit(0);
    say("fork", child > 0);
    say("environment", environ[0] != NULL);
    say("root", getuid() == 0 || geteuid() == 0 || getegid() == 0);
}

static int launch(char **argv, struct error *err)
{
    static const char *const roles[] = {
        [JAIL_PACKER] = "packer", [JAIL_QEMU] = "qemu", [JAIL_FIRECRACKER] = "firecracker",
        [JAIL_GIT] = "git",       [JAIL_GATE] = "gate", NULL};
    int role = text_index(roles, argv[MODE]);
    cleanup_fd int read_only = open(argv[READ_ONLY], O_RDONLY | O_CLOEXEC);
    cleanup_fd int leaked = dup2(read_only, FD_LEAKED);
    cleanup_free char *self = NULL;
    if (program_find_helper(&self, "jail_probe", err) < 0)
        return -1;
    const char *inside[] = {self,       "inside", argv[SECRET], argv[READ_ONLY], argv[SOCKET_PATH],
                            argv[PORT], NULL};
    int fds[] = {PROCESS_NULL, STDOUT_FILENO, STDERR_FILENO, read_only};
    struct process_spec spec = {
        .argv = inside, .env = (const char *const *)environ, .fds = fds, .fd_count = COUNT_OF(fds)};
    /* Where Yama is on, this leaves only the jail between the child and our memory. */
    prctl(PR_SET_PTRACER, getpid());
    cleanup_process struct process child = {0};
    if ((role < 0
             ? process_spawn(&child, &spec, err)
             : jail_spawn(&child, &(struct jail){.role = (enum jail_role)role}, &spec, err)) < 0)
        return -1;
    return process_succeed(&child, "the probe", deadline_in(MINUTE_MS), err);
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENT_COUNT)
        return 2;
    if (text_equal(argv[MODE], "inside")) {
        try_files(argv);
        try_sockets(argv);
        try_processes();
        _exit(0); /* LeakSanitizer cannot work in the jail. */
    }
    struct error err;
    if (launch(argv, &err) == 0)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
