#include "base/process.h"

#include "base/bundle.h"
#include "base/io.h"
#include "base/task.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/bin:/usr/sbin:/bin:/sbin:/usr/local/bin"

enum { STANDARD_FDS = 3, CLEAN_UP_MS = 10000, QUOTED_LOG_MAX = 1000 };

struct launch {
    const struct process_spec *spec;
    int fds[PROCESS_FDS_MAX];
    int fd_count;
    int failure_fd; /* gets an errno value unless exec succeeds */
    pid_t parent;
    pid_t child;
    int fork_errno;
};

/* The kernel sends the parent-death signal when the forking *thread* ends. So every fork is made
 * by one thread that lasts as long as the process. */
static struct {
    pthread_mutex_t lock;
    bool started;
    sem_t asked;
    sem_t answered;
    struct launch *launch;
} forker = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* From here to exec, only async-signal-safe calls are allowed. */
static int arrange_descriptors(struct launch *launch)
{
    /* Each descriptor is first copied above the target range, because one's number may be the
     * target of another. */
    int moved = fcntl(launch->failure_fd, F_DUPFD_CLOEXEC, launch->fd_count);
    if (moved < 0)
        return -1;
    launch->failure_fd = moved;
    for (int i = 0; i < launch->fd_count; i++) {
        launch->fds[i] = fcntl(launch->fds[i], F_DUPFD_CLOEXEC, launch->fd_count);
        if (launch->fds[i] < 0)
            return -1;
    }
    for (int i = 0; i < launch->fd_count; i++)
        if (dup2(launch->fds[i], i) < 0)
            return -1;
    return close_range((unsigned)launch->fd_count, ~0U, CLOSE_RANGE_CLOEXEC);
}

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void exec_child(struct launch *launch)
{
    static const char *const empty[] = {NULL};
    const struct process_spec *spec = launch->spec;
    if (prctl(PR_SET_PDEATHSIG, spec->cleans_up ? SIGTERM : SIGKILL) == 0 &&
        getppid() == launch->parent && setsid() >= 0 && arrange_descriptors(launch) == 0 &&
        chdir(spec->folder ? spec->folder : "/") == 0) {
        reset_signals();
        execve(spec->argv[0], (char *const *)spec->argv,
               (char *const *)(spec->env ? spec->env : empty));
    }
    int code = errno;
    _exit(write(launch->failure_fd, &code, sizeof code) < 0 ? 126 : 127);
}

static void semaphore_take(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0 && errno == EINTR) {
    }
}

static void *serve_forks(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (;;) {
        semaphore_take(&forker.asked);
        struct launch *launch = forker.launch;
        launch->child = fork();
        if (launch->child == 0)
            exec_child(launch);
        launch->fork_errno = errno;
        sem_post(&forker.answered);
    }
    return unused;
}

static int fork_child(struct launch *launch, struct error *err)
{
    LOCK_SCOPE(&forker.lock);
    if (!forker.started) {
        /* If SIGCHLD were inherited as ignored, the kernel would discard our children's exit
         * codes. */
        signal(SIGCHLD, SIG_DFL);
        sem_init(&forker.asked, 0, 0);
        sem_init(&forker.answered, 0, 0);
        pthread_t thread;
        int code = pthread_create(&thread, NULL, serve_forks, NULL);
        if (code)
            return error_set(err, code, "start a thread");
        pthread_detach(thread);
        forker.started = true;
    }
    forker.launch = launch;
    sem_post(&forker.asked);
    semaphore_take(&forker.answered);
    forker.launch = NULL;
    return launch->child < 0 ? error_set(err, launch->fork_errno, "fork") : 0;
}

/* The log is a memory file of fixed size. Unlike a pipe it needs no reader, so a child that writes
 * a lot neither blocks nor fills memory. */
static int open_log(void)
{
    int fd = memfd_create("log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && (ftruncate(fd, PROCESS_LOG_MAX) < 0 ||
                    fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0))
        fd_close(&fd);
    return fd;
}

int process_spawn(struct process *out, const struct process_spec *spec, struct error *err)
{
    if (spec->fd_count > PROCESS_FDS_MAX)
        return error_set(err, EMFILE, "start %s", spec->argv[0]);
    cleanup_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    cleanup_fd int log = open_log();
    int ends[2];
    if (null < 0 || log < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return error_set(err, errno, "start %s", spec->argv[0]);
    cleanup_fd int failure_in = ends[0];
    cleanup_fd int failure_out = ends[1];

    struct launch launch = {.spec = spec, .failure_fd = failure_out, .parent = getpid()};
    launch.fd_count = LARGER((int)spec->fd_count, STANDARD_FDS);
    for (size_t i = 0; i < (size_t)launch.fd_count; i++) {
        int fd = i < spec->fd_count ? spec->fds[i] : PROCESS_NULL;
        launch.fds[i] = fd == PROCESS_NULL ? null : fd == PROCESS_LOG ? log : fd;
    }
    if (fork_child(&launch, err) < 0)
        return error_wrap(err, "start %s", spec->argv[0]);
    fd_close(&failure_out);

    struct process child = {launch.child, pidfd_open(launch.child, 0), fd_take(&log), false};
    int code = child.exit_fd < 0 ? errno : 0;
    if (code || TEMP_FAILURE_RETRY(read(failure_in, &code, sizeof code)) != 0) {
        process_stop(&child);
        return error_set(err, code, "start %s", spec->argv[0]);
    }
    child.cleans_up = spec->cleans_up;
    *out = child;
    return 0;
}

int process_wait(const struct process *process, int *exit_code, struct deadline deadline,
                 struct error *err)
{
    if (wait_for_fd(process->exit_fd, POLLIN, deadline, err) < 0)
        return -1;
    /* The child stays a zombie until process_stop, so that no other process can get its id. */
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOWAIT) < 0)
        return error_set(err, errno, "wait for a child");
    *exit_code = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    return 0;
}

bool process_was_killed(const struct process *process)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOWAIT | WNOHANG) == 0 &&
           (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED);
}

int process_succeed(const struct process *process, const char *name, struct deadline deadline,
                    struct error *err)
{
    int exit_code;
    if (process_wait(process, &exit_code, deadline, err) < 0)
        return error_wrap(err, "%s", name);
    if (exit_code == 0)
        return 0;
    cleanup_free char *log = process_log(process, QUOTED_LOG_MAX);
    return error_set(err, 0, "%s failed with exit code %d%s%s", name, exit_code, *log ? ": " : "",
                     log);
}

static bool ends_within(const struct process *process, int milliseconds)
{
    struct pollfd watched = {.fd = process->exit_fd, .events = POLLIN};
    return TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds)) > 0;
}

bool process_has_ended(const struct process *process)
{
    return !process->pid || ends_within(process, 0);
}

char *process_log(const struct process *process, size_t max)
{
    cleanup_free char *bytes = xmalloc(PROCESS_LOG_MAX);
    ssize_t got = process->pid ? pread(process->log_fd, bytes, PROCESS_LOG_MAX, 0) : 0;
    size_t end = got > 0 ? (size_t)got : 0;
    while (end > 0 && (bytes[end - 1] == '\0' || isspace((unsigned char)bytes[end - 1])))
        end--;
    size_t length = SMALLER(end, max);
    return text_repair(bytes + end - length, length);
}

void process_stop(struct process *process)
{
    if (!process->pid)
        return;
    if (process->cleans_up && kill(-process->pid, SIGTERM) == 0)
        ends_within(process, CLEAN_UP_MS);
    kill(process->pid, SIGKILL);
    kill(-process->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
    fd_close(&process->exit_fd);
    fd_close(&process->log_fd);
    *process = (struct process){0};
}

/* `folders` is a list as in PATH. Relative entries are skipped, as they would run programs from the
 * working folder. */
static char *search_folders(const char *folders, const char *name)
{
    for (const char *at = folders; *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        cleanup_free char *path = xasprintf("%.*s/%s", (int)length, at, name);
        struct stat st;
        if (*at == '/' && stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0)
            return TAKE(path);
        at += length;
    }
    return NULL;
}

int program_find(char **out, const char *name, const char *package, struct error *err)
{
    cleanup_free char *folders = xasprintf("%s:" SYSTEM_PATH, text_or(getenv("PATH"), ""));
    *out = bundle_file(BUNDLE_LAUNCHERS, name);
    if (!*out)
        *out = search_folders(folders, name);
    if (!*out)
        return error_set(err, 0, "%s is not installed; run `sudo apt-get install %s`", name,
                         package);
    return 0;
}

int program_find_helper(char **out, const char *name, struct error *err)
{
    static const char *const places[] = {"", "/../libexec/glovebox"};
    cleanup_free char *folder = realpath("/proc/self/exe", NULL);
    char *slash = folder ? strrchr(folder, '/') : NULL;
    if (!slash)
        return error_set(err, errno, "find this program through /proc/self/exe");
    *slash = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        cleanup_free char *path = xasprintf("%s%s/%s", folder, places[i], name);
        if (access(path, X_OK) == 0) {
            *out = TAKE(path);
            return 0;
        }
    }
    return error_set(err, 0, "%s is neither in %s nor in %s%s; build or install Glovebox again",
                     name, folder, folder, places[1]);
}
