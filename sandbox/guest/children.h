/* The duties of process 1, done whenever the agent waits: reaping, watching the memory, and
 * emptying the pipes that background processes still write to. */
#pragma once

#include "base/deadline.h"

#include <sys/types.h>

enum { CHILDREN_POLL_MAX = 3 };

MUST_CHECK int children_setup(struct error *err);
/* poll(2), which also returns early when it had such work to do. */
void children_poll(struct pollfd *fds, size_t count, struct deadline deadline);
/* Remembers how this child ends, for children_exit_code: -1 until then, 128 + N for signal N. */
void children_watch(pid_t pid);
int children_exit_code(void);
/* Takes over a pipe. Closing it instead would kill a service at its next line of output. */
void children_discard_output(int fd);
