#include "sandbox/guest/children.h"

#include "base/io.h"
#include "sandbox/guest/groups.h"
#include "sandbox/guest/pressure.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FILES_MAX = 65536, EVENTS_AT_ONCE = 16 };

static int signal_fd = -1;
static int discard_set = -1;
static pid_t watched;
static int watched_exit_code;

int children_setup(struct error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* For all commands to inherit, even after one has deleted the device. */
    cleanup_fd int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    discard_set = epoll_create1(EPOLL_CLOEXEC);
    if (dup2(null, STDIN_FILENO) < 0 || signal_fd < 0 || discard_set < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){OPEN_FILES_MAX, OPEN_FILES_MAX}) < 0)
        return error_set(err, errno, "prepare for children");
    return groups_setup(err);
}

static void reap(void)
{
    struct signalfd_siginfo info;
    if (read(signal_fd, &info, sizeof info) < 0)
        return;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == watched && watched_exit_code < 0)
            watched_exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
}

static void discard(void)
{
    static char sink[64 * KIB];
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(discard_set, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        int fd = events[i].data.fd;
        if (read(fd, sink, sizeof sink) == 0) {
            epoll_ctl(discard_set, EPOLL_CTL_DEL, fd, NULL);
            close(fd);
        }
    }
}

void children_poll(struct pollfd *fds, size_t count, struct deadline deadline)
{
    enum { SIGNALS, DISCARDS, OWN };
    struct pollfd all[OWN + CHILDREN_POLL_MAX] = {
        [SIGNALS] = {.fd = signal_fd, .events = POLLIN},
        [DISCARDS] = {.fd = discard_set, .events = POLLIN}};
    for (size_t i = 0; i < count; i++)
        all[OWN + i] = (struct pollfd){.fd = fds[i].fd, .events = fds[i].events};
    int64_t left = deadline_left_ms(deadline);
    poll(all, OWN + count, (int)SMALLER(left, PRESSURE_CHECK_MS));
    for (size_t i = 0; i < count; i++)
        fds[i].revents = all[OWN + i].revents;
    if (all[SIGNALS].revents)
        reap();
    if (all[DISCARDS].revents)
        discard();
    pressure_check();
}

void children_watch(pid_t pid)
{
    watched = pid;
    watched_exit_code = -1;
}

int children_exit_code(void)
{
    return watched_exit_code;
}

void children_discard_output(int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    if (epoll_ctl(discard_set, EPOLL_CTL_ADD, fd, &event) < 0)
        close(fd);
}
