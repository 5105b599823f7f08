#include "base/pool.h"

#include "base/task.h"

#include <stdatomic.h>
#include <stdlib.h>

#define OVERRUN_MS (2 * SECOND_MS)
#define PROGRESS_INTERVAL_MS (30 * SECOND_MS)

enum { POLL_MS = 2 };

struct pool {
    const struct pool_work *work;
    atomic_size_t next;
    atomic_size_t done;
};

static void take_jobs(void *argument)
{
    struct pool *pool = argument;
    for (size_t index; (index = pool->next++) < pool->work->count; pool->done++)
        pool->work->run(pool->work->context, index);
}

int pool_run(const struct pool_work *work, struct error *err)
{
    struct pool pool = {.work = work};
    size_t wanted = SMALLER(work->threads, work->count);
    cleanup_free struct task **tasks = xcalloc(wanted, sizeof(struct task *));
    size_t started = 0;
    while (started < wanted && task_start(&tasks[started], take_jobs, &pool, err) == 0)
        started++;
    if (started == 0 && wanted > 0)
        return -1;

    struct deadline overdue = {work->deadline.at_ms + OVERRUN_MS};
    struct deadline next_progress = deadline_in(PROGRESS_INTERVAL_MS);
    struct error ignored;
    while (pool.done < work->count && !deadline_passed(overdue) &&
           sleep_ms(POLL_MS, &ignored) == 0) {
        if (work->on_progress && deadline_passed(next_progress)) {
            work->on_progress(work->context, pool.done);
            next_progress = deadline_in(PROGRESS_INTERVAL_MS);
        }
    }
    for (size_t i = 0; i < started; i++)
        task_cancel(tasks[i]);
    for (size_t i = 0; i < started; i++)
        task_join(tasks[i]);
    return 0;
}
