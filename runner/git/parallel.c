#include "runner/git/parallel.h"

#include "base/task.h"
#include "runner/git/internal.h"

#include <stdatomic.h>

/* A thread takes several consecutive jobs at a time, because neighbouring files tend to share the
 * objects that its process has just read. */
enum { JOBS_AT_A_TIME = 32 };

struct work {
    const struct repository *repository;
    size_t count;
    parallel_job *job;
    void *context;
    atomic_size_t next;
    atomic_bool failed;
    struct error *err; /* written only by the thread that sets `failed` */
};

static void run_jobs(struct work *work, const struct repository *repository)
{
    struct error err;
    for (size_t first; (first = atomic_fetch_add(&work->next, JOBS_AT_A_TIME)) < work->count;) {
        size_t end = SMALLER(first + JOBS_AT_A_TIME, work->count);
        for (size_t index = first; index < end && !work->failed; index++)
            if (work->job(work->context, repository, index, &err) < 0 &&
                !atomic_exchange(&work->failed, true))
                *work->err = err;
    }
}

static void run_jobs_on_copy(void *argument)
{
    struct work *work = argument;
    struct repository_state state = repository_state_new();
    struct repository copy = *work->repository;
    copy.state = &state;
    run_jobs(work, &copy);
    query_stop_workers(&copy);
}

int parallel_for_each(const struct repository *repository, size_t count, parallel_job *job,
                      void *context, struct error *err)
{
    struct work work = {
        .repository = repository, .count = count, .job = job, .context = context, .err = err};
    /* If the second thread cannot start, this one does all the work. */
    struct task *second = NULL;
    struct error ignored;
    if (count > JOBS_AT_A_TIME)
        (void)!task_start(&second, run_jobs_on_copy, &work, &ignored);
    run_jobs(&work, repository);
    if (second)
        task_join(second);
    return work.failed ? -1 : 0;
}
