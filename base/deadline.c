#include "base/deadline.h"

#include "base/task.h"

#include <errno.h>
#include <time.h>

int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

struct deadline deadline_in(int64_t milliseconds)
{
    return (struct deadline){clock_ms() + milliseconds};
}

struct deadline deadline_earlier(struct deadline a, struct deadline b)
{
    return a.at_ms < b.at_ms ? a : b;
}

int64_t deadline_left_ms(struct deadline deadline)
{
    int64_t left = deadline.at_ms - clock_ms();
    return LARGER(left, 0);
}

bool deadline_passed(struct deadline deadline)
{
    return deadline_left_ms(deadline) == 0;
}

int wait_for_any(struct pollfd *fds, size_t count, struct deadline deadline, struct error *err)
{
    for (;;) {
        if (cancel_check(err) < 0)
            return -1;
        /* Checked first, so that a peer that is always ready cannot outlast the deadline. */
        int64_t left = deadline_left_ms(deadline);
        if (left == 0)
            return error_set_plain(err, ETIMEDOUT, "timed out");
        int ready = poll(fds, count, (int)SMALLER(left, CANCEL_POLL_MS));
        if (ready > 0)
            return 0;
        if (ready < 0 && errno != EINTR)
            return error_set(err, errno, "poll");
    }
}

int wait_for_fd(int fd, short events, struct deadline deadline, struct error *err)
{
    struct pollfd watched = {.fd = fd, .events = events};
    return wait_for_any(&watched, 1, deadline, err);
}

int sleep_ms(int64_t milliseconds, struct error *err)
{
    if (wait_for_any(NULL, 0, deadline_in(milliseconds), err) < 0 && err->code != ETIMEDOUT)
        return -1;
    return 0;
}
