/* Child processes. A child gets exactly the arguments, environment and descriptors that it is
 * given, has a session of its own, and dies with this process, even on SIGKILL. */
#pragma once

#include "base/deadline.h"

#include <sys/types.h>

enum {
    PROCESS_FDS_MAX = 24,
    /* In a descriptor map: */
    PROCESS_NULL = -1, /* /dev/null */
    PROCESS_LOG = -2,  /* kept for process_log(); writes past PROCESS_LOG_MAX fail */
};

#define PROCESS_LOG_MAX (64 * KIB)

struct process_spec {
    const char *const *argv; /* NULL-terminated; argv[0] is the program's path */
    const char *const *env;  /* NULL-terminated NAME=VALUE; NULL is empty */
    const int *fds;          /* the child's descriptor N is fds[N]; it gets at least 0, 1 and 2 */
    size_t fd_count;
    const char *folder; /* NULL is / */
    bool cleans_up;     /* it must undo its own work, so it is ended with SIGTERM first */
};

/* A zeroed struct is a process that is not running. */
struct process {
    pid_t pid;
    int exit_fd; /* readable once it has ended */
    int log_fd;
    bool cleans_up;
};

/* Any thread may call it, and may end before the child does. A program that cannot be started is
 * an error here, not an exit code later. */
MUST_CHECK int process_spawn(struct process *out, const struct process_spec *spec,
                             struct error *err);
/* Waits for the end, and may be repeated. `*exit_code` is 128 + N for signal N. */
MUST_CHECK int process_wait(const struct process *process, int *exit_code, struct deadline deadline,
                            struct error *err);
/* Whether a signal ended it. The exit code cannot tell, as a program may itself exit above 128. */
bool process_was_killed(const struct process *process);
/* As process_wait, but any exit code other than 0 is an error that quotes the log. */
MUST_CHECK int process_succeed(const struct process *process, const char *name,
                               struct deadline deadline, struct error *err);
bool process_has_ended(const struct process *process);
/* A new UTF-8 string: at most the last `max` bytes written to PROCESS_LOG, trimmed. */
NEVER_NULL char *process_log(const struct process *process, size_t max);
/* Kills the child and its process group if they still run, and closes their descriptors. */
void process_stop(struct process *process);
#define cleanup_process CLEANUP(process_stop)

/* Gives the caller the path of a program in the bundle, on PATH or in the system's folders. The
 * error names `package` as the one to install. */
MUST_CHECK int program_find(char **out, const char *name, const char *package, struct error *err);
/* The same for one of our own programs: beside this one, or in ../libexec/glovebox. */
MUST_CHECK int program_find_helper(char **out, const char *name, struct error *err);
