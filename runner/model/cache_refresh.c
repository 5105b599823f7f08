#include "runner/model/cache_refresh.h"

#include "base/log.h"
#include "base/task.h"

#include <stdlib.h>
#include <time.h>

#define SILENCE_MAX_MS (30 * SECOND_MS)

/* At the usual prices, a write of the cache costs as much as this many reads. */
enum { REFRESHES_MAX = 12 };

struct cache_refresh {
    struct exchange request; /* without its outcome */
    int64_t sent_ms;
    struct task *task;
    pthread_mutex_t lock; /* the task holds it except while it waits */
    pthread_cond_t stopping;
    bool is_stopped;
};

/* Returns false if it was stopped first. After a slow reply the time may be up already. There is a
 * short wait even then, so that quick calls cause no request. */
static bool wait_until_due(struct cache_refresh *refresh)
{
    int64_t lifetime_ms = refresh->request.model->cache_lifetime_ms;
    int64_t due_ms = LARGER(refresh->sent_ms + lifetime_ms * 9 / 10, clock_ms() + lifetime_ms / 50);
    struct timespec due = {due_ms / SECOND_MS, due_ms % SECOND_MS * 1000000};
    for (int result = 0; result == 0 && !refresh->is_stopped;)
        result = pthread_cond_clockwait(&refresh->stopping, &refresh->lock, CLOCK_MONOTONIC, &due);
    return !refresh->is_stopped && !cancelled();
}

/* Returns whether the prompt was in the cache. If not, repeating it could cost a write each time.
 * A failure is not retried: the conversation's next request deals with a service in trouble. */
static bool repeat_request(struct cache_refresh *refresh)
{
    CLEANUP(history_end) struct history history;
    history_copy_before_reply(&history, refresh->request.history);
    struct exchange exchange = refresh->request;
    exchange.history = &history;
    refresh->sent_ms = clock_ms();
    struct error err;
    if (exchange_run(&exchange, &err) < 0 && !cancelled())
        log_info("the prompt cache was not refreshed: %s", err.message);
    struct token_count used = exchange.completion.usage;
    completion_free(&exchange.completion);
    return used.cache_read > used.input / 2;
}

static void keep_alive(void *argument)
{
    struct cache_refresh *refresh = argument;
    LOCK_SCOPE(&refresh->lock);
    for (int count = 0; count < REFRESHES_MAX; count++)
        if (!wait_until_due(refresh) || !repeat_request(refresh))
            return;
}

struct cache_refresh *cache_refresh_start(const struct exchange *answered, int64_t sent_ms)
{
    const struct model *model = answered->model;
    const struct history *history = answered->history;
    const struct token_count *used = &answered->completion.usage;
    /* A budget for thinking must be below the output limit, and changing it misses the cache. */
    if (!model->cache_lifetime_ms || used->cache_read + used->cache_write == 0 ||
        !history->answered || history->body.overflowed ||
        json_at(model->params, "thinking.budget_tokens"))
        return NULL;
    struct cache_refresh *refresh = xmalloc(sizeof *refresh);
    *refresh = (struct cache_refresh){
        .request = {answered->model, answered->budget, answered->client, answered->history,
                    answered->cache_key, .max_output = 1, .idle_ms = SILENCE_MAX_MS},
        .sent_ms = sent_ms,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .stopping = PTHREAD_COND_INITIALIZER};
    struct error ignored;
    if (task_start(&refresh->task, keep_alive, refresh, &ignored) < 0)
        free(TAKE(refresh));
    return refresh;
}

void cache_refresh_stop(struct cache_refresh *refresh)
{
    if (!refresh)
        return;
    pthread_mutex_lock(&refresh->lock);
    refresh->is_stopped = true;
    pthread_cond_signal(&refresh->stopping);
    pthread_mutex_unlock(&refresh->lock);
    task_join(refresh->task);
    free(refresh);
}
