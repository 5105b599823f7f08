/* A fetch has two steps, each in a worker of its own. The first brings the cached default branch up
 * to date. The second fetches the change on top of that, and can only read the first one's objects.
 * So no process that has seen a pull request's objects can write to what is cached. */
#include "runner/git/fetch.h"

#include "base/io.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/cache.h"
#include "runner/git/library.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define EARLIER_FETCH_MS (2 * MINUTE_MS)

/* Each update adds a pack and its index. Past this many files, they are fetched again as one. */
enum { CACHED_FILES_MAX = 64 };

/* Deepening a shallow repository is broken in most versions of libgit2, so each depth starts
 * afresh. 0 is the whole history. */
#if HAVE_SHALLOW_FETCH
static const int64_t depths[] = {64, 1024, 0};
#else
static const int64_t depths[] = {0};
#endif

struct fetch {
    struct repository *repository;
    const struct git_source *source;
    const char *default_ref;
    struct transport *transport;
    struct worker *change_worker; /* started ahead of its step, or NULL */
    struct task *caching;         /* stores the default branch in the cache, or NULL */
    json_t *metadata_to_cache;    /* for that task */
    size_t step;                  /* in `depths` */
    bool use_cache;               /* false once the cached objects may be damaged or out of date */
    bool used_cache;
    bool by_id; /* ask for a commit by id when its ref has moved on */
};

static char *packs_of(const struct store *store)
{
    return xasprintf("%s/objects/pack", store->path);
}

/* Adds a ref, so that a fetch tells the server that we have this commit. */
static int add_have(const struct store *store, const char *name, const char *id, struct error *err)
{
    cleanup_free char *line = xasprintf("%s refs/have/%s\n", id, name);
    return object_id_is_valid(id) ? store_write(store, "packed-refs", line, err) : 0;
}

/* Keeps only the first pack, so that the server sends all that came after it as one. */
static void return_to_first_pack(json_t *metadata, const char *folder, const struct strings *files)
{
    const char *first = text_or(json_text_at(metadata, "first_pack"), "");
    list_each (name, files) {
        cleanup_free char *path = xasprintf("%s/%s", folder, *name);
        if (!text_starts_with(*name, first))
            unlink(path);
    }
    json_set_text(metadata, "tip", json_text_at(metadata, "first_tip"));
}

/* Links the cached objects into `packs`, and gives the caller their metadata, or NULL. */
static json_t *take_cached(struct fetch *fetch, const char *packs)
{
    cleanup_json json_t *metadata =
        fetch->use_cache ? git_cache_take(fetch->repository, CACHED_OBJECTS, packs) : NULL;
    cleanup_strings struct strings files = {0};
    struct error ignored;
    size_t step = fetch->step;
    while (step < COUNT_OF(depths) && depths[step] != json_integer_at(metadata, "depth", -1))
        step++;
    if (step >= COUNT_OF(depths) || cache_list(&files, packs, &ignored) < 0)
        return NULL;
    fetch->step = step;
    if (files.count <= CACHED_FILES_MAX)
        return TAKE(metadata);
    /* A shallow history is cheap to fetch again. */
    if (depths[step])
        return NULL;
    return_to_first_pack(metadata, packs, &files);
    return TAKE(metadata);
}

static void store_in_cache(void *argument)
{
    const struct fetch *fetch = argument;
    cleanup_free char *packs = packs_of(&fetch->repository->default_branch);
    git_cache_put(fetch->repository, CACHED_OBJECTS, packs, fetch->metadata_to_cache);
}

/* Syncing the files and pruning the cache wait for the disk, so they run while the change is
 * fetched. */
static int start_caching(struct fetch *fetch, const char *packs, const json_t *cached,
                         struct error *err)
{
    const struct repository *repository = fetch->repository;
    cleanup_strings struct strings files = {0};
    if (cache_list(&files, packs, err) < 0)
        return -1;
    if (files.count == 0)
        return 0;
    cleanup_free char *first_pack = xstrndup(files.items[0], strcspn(files.items[0], "."));
    const char *tip = repository->default_tip.hex;
    fetch->metadata_to_cache =
        json_pack("{s:I,s:s,s:s,s:o}", "depth", (json_int_t)depths[fetch->step], "tip", tip,
                  "first_tip", text_or(json_text_at(cached, "first_tip"), tip), "first_pack",
                  json_text(text_or(json_text_at(cached, "first_pack"), first_pack)));
    /* A cache entry is one flat folder, so the `shallow` file is kept among the packs. */
    cleanup_free char *stale = xasprintf("%s/shallow", packs);
    unlink(stale);
    if (store_copy_shallow(packs, repository->default_branch.path, err) < 0)
        return -1;
    return task_start(&fetch->caching, store_in_cache, fetch, err);
}

static void finish_caching(struct fetch *fetch)
{
    if (fetch->caching)
        task_join(TAKE(fetch->caching));
    json_decref(TAKE(fetch->metadata_to_cache));
}

/* Reads the one item of a fetch: its outcome, and `count` commits. */
static int await_outcome(struct fetch *fetch, struct call *call, enum fetch_outcome *outcome,
                         struct object_id *commits, size_t count, struct error *err)
{
    int more = transport_next_item(fetch->transport, call, err);
    if (more <= 0)
        return more < 0 ? -1 : call_malformed(err);
    *outcome = (enum fetch_outcome)take_number(&call->reply, FETCH_REWRITTEN);
    for (size_t i = 0; i < count; i++)
        commits[i] = take_optional_id(&call->reply);
    return call_finish(call, err);
}

static int create_change_store(struct repository *repository, struct error *err)
{
    struct store *store = &repository->change;
    if (store_create(store, repository, "change", err) < 0)
        return -1;
    return store_borrow_all(store, &repository->default_branch, err);
}

/* A worker takes as long to load its libraries as a warm fetch takes to finish, so those of the
 * later steps start while the first step waits for the server. One that fails to start here is
 * started again, and reported, by the step that needs it. */
static void start_later_workers(void *argument)
{
    struct fetch *fetch = argument;
    struct error ignored;
    if (transport_start_worker(&fetch->change_worker, fetch->transport, &fetch->repository->change,
                               &ignored) == 0)
        (void)!query_start_workers(fetch->repository, &ignored);
}

static int fetch_default(struct fetch *fetch, enum fetch_outcome *outcome, struct error *err)
{
    struct repository *repository = fetch->repository;
    struct store *store = &repository->default_branch;
    if (fetch->change_worker)
        worker_stop(TAKE(fetch->change_worker));
    query_stop_workers(repository);
    if (store_create(store, repository, "default", err) < 0)
        return -1;
    cleanup_free char *packs = packs_of(store);
    cleanup_json json_t *cached = take_cached(fetch, packs);
    const char *cached_tip = json_text_at(cached, "tip");
    fetch->used_cache = cached;
    if (cached ? store_copy_shallow(store->path, packs, err) < 0 ||
                     add_have(store, "default", cached_tip, err) < 0
               : store_create(store, repository, "default", err) < 0)
        return -1;

    cleanup_transport_call struct call call = call_new();
    put_number(&call.fields, (uint64_t)depths[fetch->step]);
    put_text(&call.fields, text_or(fetch->default_ref, DEFAULT_BRANCH_REF));
    put_text(&call.fields, cached_tip);
    struct task *starting = NULL;
    if (transport_send(fetch->transport, store, &call, REQUEST_FETCH_DEFAULT, err) < 0 ||
        create_change_store(repository, err) < 0 ||
        task_start(&starting, start_later_workers, fetch, err) < 0)
        return -1;
    /* The server is asked for its refs while the worker is still loading its libraries. */
    int result = transport_list_refs(fetch->transport, err);
    if (result == 0)
        result = await_outcome(fetch, &call, outcome, &repository->default_tip, 1, err);
    task_join(starting);
    if (result < 0)
        return -1;
    if (*outcome == FETCH_REWRITTEN)
        git_cache_drop(repository, CACHED_OBJECTS);
    bool moved = *outcome == FETCH_DONE && !text_equal(cached_tip, repository->default_tip.hex);
    return moved ? start_caching(fetch, packs, cached, err) : 0;
}

static int fetch_change(struct fetch *fetch, enum fetch_outcome *outcome, struct error *err)
{
    struct repository *repository = fetch->repository;
    struct store *store = &repository->change;
    if (store_copy_shallow(store->path, repository->default_branch.path, err) < 0 ||
        add_have(store, "default", repository->default_tip.hex, err) < 0)
        return -1;

    cleanup_transport_call struct call call = call_new();
    call.worker = TAKE(fetch->change_worker);
    put_number(&call.fields, (uint64_t)depths[fetch->step]);
    put_number(&call.fields, fetch->by_id);
    const struct git_source *source = fetch->source;
    const struct git_revision revisions[] = {source->head, source->base, source->trusted};
    for (size_t i = 0; i < COUNT_OF(revisions); i++) {
        put_text(&call.fields, revisions[i].ref);
        put_text(&call.fields, revisions[i].id);
    }
    struct object_id found[FOUND_COUNT] = {0};
    if (transport_send(fetch->transport, store, &call, REQUEST_FETCH, err) < 0 ||
        await_outcome(fetch, &call, outcome, found, FOUND_COUNT, err) < 0)
        return -1;
    if (*outcome != FETCH_DONE)
        return 0;
    for (size_t i = 0; i < FOUND_COUNT; i++) {
        const char *named = i < COUNT_OF(revisions) ? revisions[i].id : NULL;
        if (!*found[i].hex || (named && strcasecmp(named, found[i].hex) != 0))
            return call_malformed(err);
    }
    if (fetch->default_ref && !source->trusted.id &&
        !text_equal(found[FOUND_TRUSTED].hex, repository->default_tip.hex))
        return call_malformed(err);
    return repository_set_commits(repository, found, err);
}

/* Changes one thing for the next attempt, or returns false. Nothing is changed back, so the
 * attempts come to an end. */
static bool plan_retry(struct fetch *fetch, const struct error *err)
{
    if (cancelled() || err->code == ETIMEDOUT)
        return false;
    if (fetch->by_id && fetch->transport->asked_by_id) {
        /* Not every server hands out commits by id. The ref may still lead to it. */
        fetch->by_id = fetch->transport->has_refs = false;
        return true;
    }
    /* The cached objects may be damaged in a way that their size and time do not show. */
    fetch->use_cache = false;
    return fetch->used_cache && !fetch->transport->failed &&
           (err->code == EIO || err->code == ENOMEM);
}

static int fetch_deep_enough(struct fetch *fetch, struct error *err)
{
    for (;;) {
        enum fetch_outcome outcome = FETCH_DONE;
        bool failed = fetch_default(fetch, &outcome, err) < 0 ||
                      (outcome == FETCH_DONE && fetch_change(fetch, &outcome, err) < 0);
        finish_caching(fetch);
        if (failed) {
            if (!plan_retry(fetch, err))
                return -1;
        } else if (outcome == FETCH_DONE) {
            return 0;
        } else if (outcome == FETCH_REWRITTEN && fetch->used_cache) {
            fetch->use_cache = false;
        } else if (++fetch->step == COUNT_OF(depths)) {
            return call_malformed(err);
        }
    }
}

int fetch_commits(struct transport *transport, const struct store *store, const struct strings *ids,
                  bool try_branches, struct strings *fetched, struct error *err)
{
    cleanup_transport_call struct call call = call_new();
    put_number(&call.fields, try_branches);
    list_each (id, ids)
        put_text(&call.fields, *id);
    if (transport_send(transport, store, &call, REQUEST_FETCH_COMMITS, err) < 0)
        return -1;
    int more;
    while ((more = transport_next_item(transport, &call, err)) > 0) {
        struct object_id id = take_id(&call.reply);
        if (!strings_contain(ids, id.hex) || strings_contain(fetched, id.hex))
            return call_malformed(err);
        strings_add(fetched, id.hex);
    }
    return more;
}

static int fetch_earlier(struct fetch *fetch, struct error *err)
{
    struct repository *repository = fetch->repository;
    cleanup_strings struct strings ids = {0};
    for (size_t i = 0; i < EARLIER_COMMITS_MAX && fetch->source->earlier[i]; i++) {
        const char *id = fetch->source->earlier[i];
        if (object_id_is_valid(id) && !strings_contain(&ids, id))
            strings_add(&ids, id);
    }
    if (ids.count == 0)
        return 0;
    cleanup_store struct store store = {0};
    cleanup_strings struct strings fetched = {0};
    fetch->transport->deadline =
        deadline_earlier(repository->deadline, deadline_in(EARLIER_FETCH_MS));
    query_stop_workers(repository);
    if (store_create(&store, repository, "earlier", err) < 0 ||
        store_borrow_all(&store, &repository->change, err) < 0 ||
        store_copy_shallow(store.path, repository->change.path, err) < 0 ||
        add_have(&store, "head", repository->commit[TREE_DIFF_HEAD].hex, err) < 0 ||
        add_have(&store, "trusted", repository->commit[TREE_TRUSTED].hex, err) < 0 ||
        fetch_commits(fetch->transport, &store, &ids, false, &fetched, err) < 0)
        return -1;
    return store_borrow_all(&repository->change, &store, err);
}

int fetch_source(struct repository *repository, const struct git_source *source,
                 const char *default_ref, struct error *err)
{
    CLEANUP(transport_close_at) struct transport *transport = NULL;
    if (transport_open(&transport, repository, source->location, source->token, err) < 0)
        return -1;
    struct fetch fetch = {.repository = repository,
                          .source = source,
                          .default_ref = default_ref,
                          .transport = transport,
                          .use_cache = true,
                          .by_id = true};
    cleanup_free char *shown = http_url_without_login(source->location);
    PROGRESS_SCOPE("fetching %s", shown);
    int result = fetch_deep_enough(&fetch, err);
    worker_stop_at(&fetch.change_worker);
    if (result < 0)
        return error_wrap(err, "fetch %s", shown);
    repository->url = xstrdup(transport->url);
    repository->is_public = source->is_public || transport->is_public;
    repository->token = xstrdup(source->token);
    if (fetch_earlier(&fetch, err) < 0 && !cancelled())
        log_warning("cannot fetch the commits of earlier reviews: %s", err->message);
    return cancel_check(err);
}
