#include "base/task.h"

#include "base/deadline.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

struct task {
    pthread_t thread;
    void (*work)(void *);
    void *argument;
    struct task *parent;
    atomic_bool cancelled;
};

static atomic_int received_signal;
static _Thread_local struct task *current_task;
static _Thread_local struct deadline grace;

static void note_signal(int number)
{
    atomic_store(&received_signal, number);
}

int cancel_on_signals(struct error *err)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], &action, NULL) < 0)
            return error_set(err, errno, "handle signal %d", signals[i]);
    signal(SIGPIPE, SIG_IGN);
    return 0;
}

int cancel_signal(void)
{
    return atomic_load(&received_signal);
}

bool cancelled(void)
{
    for (struct task *task = current_task; task; task = task->parent)
        if (atomic_load(&task->cancelled))
            return true;
    return cancel_signal() && deadline_passed(grace);
}

int cancel_check(struct error *err)
{
    if (!cancelled())
        return 0;
    return error_set_plain(err, ECANCELED, "cancelled");
}

void cancel_grant_grace(int64_t milliseconds)
{
    grace = deadline_in(milliseconds);
}

static void *run_task(void *argument)
{
    current_task = argument;
    current_task->work(current_task->argument);
    return NULL;
}

int task_start(struct task **out, void (*work)(void *), void *argument, struct error *err)
{
    struct task *task = xcalloc(1, sizeof *task);
    task->work = work;
    task->argument = argument;
    task->parent = current_task;
    int code = pthread_create(&task->thread, NULL, run_task, task);
    if (code) {
        free(task);
        return error_set(err, code, "start a thread");
    }
    *out = task;
    return 0;
}

void task_cancel(struct task *task)
{
    atomic_store(&task->cancelled, true);
}

void task_join(struct task *task)
{
    pthread_join(task->thread, NULL);
    free(task);
}

pthread_mutex_t *mutex_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

void mutex_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

int mutex_wait(pthread_mutex_t *mutex, struct error *err)
{
    enum { PAUSE_MS = 5 };
    while (pthread_mutex_trylock(mutex) != 0)
        if (sleep_ms(PAUSE_MS, err) < 0)
            return -1;
    return 0;
}
