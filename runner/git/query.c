#include "runner/git/internal.h"

#include <errno.h>

struct query query_of_tree(const struct repository *repository, enum tree tree)
{
    struct query query = query_new();
    query.of_default = repository_is_fetched_default(repository, tree);
    put_text(&query.call.fields, repository->commit[tree].hex);
    return query;
}

static int ensure_worker(const struct repository *repository, bool of_default, struct error *err)
{
    const struct store *store = of_default ? &repository->default_branch : &repository->change;
    struct worker **worker = &repository->state->query_workers[of_default];
    struct worker_spec spec = {
        .repository = store->path, .readable = &store->readable, .memory_max = QUERY_MEMORY_MAX};
    return *worker ? 0 : worker_start(worker, &spec, err);
}

int query_start_workers(const struct repository *repository, struct error *err)
{
    return ensure_worker(repository, false, err) < 0 ? -1 : ensure_worker(repository, true, err);
}

int query_send(struct query *query, const struct repository *repository, enum message_type type,
               int64_t limit_ms, struct error *err)
{
    struct repository_state *state = repository->state;
    /* Polling keeps the wait open to cancellation. The holder's deadline bounds it. */
    while (pthread_mutex_trylock(&state->query_lock) != 0)
        if (sleep_ms(1, err) < 0)
            return -1;
    query->repository = repository;
    if (deadline_passed(repository->deadline))
        return error_set_plain(err, ETIMEDOUT, "the time for reading the repository is over");
    if (ensure_worker(repository, query->of_default, err) < 0)
        return -1;
    struct deadline deadline = limit_ms
                                   ? deadline_earlier(repository->deadline, deadline_in(limit_ms))
                                   : repository->deadline;
    return call_send(&query->call, state->query_workers[query->of_default], type, deadline, err);
}

void query_stop_workers(const struct repository *repository)
{
    struct worker **workers = repository->state->query_workers;
    for (size_t i = 0; i < COUNT_OF(repository->state->query_workers); i++)
        if (workers[i])
            worker_stop(TAKE(workers[i]));
}

void query_stop_idle_workers(const struct repository *repository)
{
    if (pthread_mutex_trylock(&repository->state->query_lock) != 0)
        return;
    query_stop_workers(repository);
    pthread_mutex_unlock(&repository->state->query_lock);
}

void query_end(struct query *query)
{
    call_free(&query->call);
    if (!query->repository)
        return;
    struct repository_state *state = query->repository->state;
    struct worker **worker = &state->query_workers[query->of_default];
    if (*worker && (*worker)->mid_request)
        worker_stop(TAKE(*worker));
    pthread_mutex_unlock(&state->query_lock);
}
