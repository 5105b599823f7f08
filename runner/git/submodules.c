/* A pull request can edit `.gitmodules`, and with a wide token could then pull any private
 * repository into its guest. So it chooses only the commits. Each address comes from the trusted
 * tree, and that of a nested submodule from the commit that the trusted tree pins. */
#include "runner/git/submodules.h"

#include "base/json.h"
#include "base/progress.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/fetch.h"
#include "runner/git/local.h"
#include "runner/git/submodule_url.h"

#include <limits.h>

#define SUBMODULES_BYTES_MAX (2048 * MIB)

enum { SUBMODULES_MAX = 64, SUBMODULE_DEPTH_MAX = 3, LISTED_MAX = 1000 };

struct submodule_fetch {
    struct repository *repository;
    enum submodules_wanted wanted;
    size_t tried;
    size_t bytes_left;
};

/* A repository that has submodules: the top one, or a submodule itself. */
struct parent {
    const char *prefix;              /* its path and a slash */
    const char *url;                 /* NULL in a local repository */
    const struct object_id *commits; /* one for each tree; empty where it is absent */
    int depth;
};

/* Gives the caller an object from paths to the second field of each item. */
static int list_by_path(json_t **out, const struct repository *repository,
                        const struct parent *parent, enum tree tree, enum message_type type,
                        struct error *err)
{
    *out = json_object();
    if (!*parent->commits[tree].hex)
        return 0;
    cleanup_query struct query query = query_new();
    query.of_default = parent->depth == 0 && repository_is_fetched_default(repository, tree);
    put_text(&query.call.fields, parent->commits[tree].hex);
    if (query_send(&query, repository, type, 0, err) < 0)
        return -1;
    int more;
    for (size_t count = 0; (more = call_next_item(&query.call, err)) > 0; count++) {
        const char *path = take_text(&query.call.reply);
        const char *value = take_text(&query.call.reply);
        if (count == LISTED_MAX || strlen(path) + strlen(value) > PATH_MAX)
            return error_set(err, 0, "there are more than %d, or a path is too long", LISTED_MAX);
        json_object_set_new_nocheck(*out, path, json_string_nocheck(value));
    }
    return more;
}

static int download(struct submodule_fetch *fetch, const char *url, const struct object_id *commits,
                    struct error *err)
{
    struct repository *repository = fetch->repository;
    cleanup_strings struct strings ids = {0};
    for (enum tree tree = 0; tree < TREE_COUNT_WITH_DIFF; tree++)
        if (*commits[tree].hex && !strings_contain(&ids, commits[tree].hex))
            strings_add(&ids, commits[tree].hex);
    cleanup_free char *shown = http_url_without_login(url);
    cleanup_free char *name = xasprintf("submodule-%zu", fetch->tried);
    PROGRESS_SCOPE("fetching %s", shown);

    bool gets_token = fetch->wanted == SUBMODULES_ALL && http_same_origin(url, repository->url);
    CLEANUP(transport_close_at) struct transport *transport = NULL;
    cleanup_store struct store store = {0};
    cleanup_strings struct strings fetched = {0};
    if (transport_open(&transport, repository, url, gets_token ? repository->token : NULL, err) <
            0 ||
        store_create(&store, repository, name, err) < 0)
        return -1;
    transport->private_hosts = transport_private_hosts(repository, url);
    transport->bytes_left = fetch->bytes_left;
    int result = fetch_commits(transport, &store, &ids, true, &fetched, err);
    fetch->bytes_left = transport->bytes_left;
    if (result < 0)
        return -1;
    repository->is_public &= transport->is_public;
    list_each (id, &ids)
        if (!strings_contain(&fetched, *id))
            return error_set(err, 0, "%s does not have the commit %s", shown, *id);
    return store_borrow_all(&repository->change, &store, err);
}

static int check_commits(bool *has_submodules, const struct repository *repository,
                         const struct object_id *commits, struct error *err)
{
    query_stop_workers(repository);
    cleanup_strings struct strings done = {0};
    for (enum tree tree = 0; tree < TREE_COUNT_WITH_DIFF; tree++) {
        const char *commit = commits[tree].hex;
        struct checked_tree checked;
        if (tree == TREE_TRUSTED || !*commit || strings_contain(&done, commit))
            continue;
        if (repository_check(&checked, repository, commit, err) < 0)
            return -1;
        strings_add(&done, commit);
        *has_submodules |= checked.has_submodules;
    }
    return 0;
}

static int fetch_children(struct submodule_fetch *fetch, const struct parent *parent,
                          struct error *err);

static int fetch_submodule(struct submodule_fetch *fetch, const struct parent *parent,
                           const char *path, const char *written_url,
                           const struct object_id *commits, struct error *err)
{
    struct repository *repository = fetch->repository;
    if (!written_url)
        return error_set(err, 0, "the trusted branch's .gitmodules gives no address for it");
    if (++fetch->tried > SUBMODULES_MAX || parent->depth == SUBMODULE_DEPTH_MAX)
        return error_set(err, 0, "the limit is %d submodules, nested %d deep", SUBMODULES_MAX,
                         SUBMODULE_DEPTH_MAX);
    bool has_submodules = false;
    cleanup_free char *url = NULL;
    if (!repository->url) {
        if (!local_borrow_submodule(repository, path))
            return error_set(err, 0, "run `git submodule update --init --recursive`");
    } else if (submodule_url(&url, written_url, parent->url, err) < 0 ||
               download(fetch, url, commits, err) < 0) {
        return -1;
    }
    if (check_commits(&has_submodules, repository, commits, err) < 0)
        return -1;
    struct submodule *fetched = list_add(&repository->submodules);
    fetched->path = xstrdup(path);
    memcpy(fetched->commit, commits, sizeof fetched->commit);
    cleanup_free char *prefix = xasprintf("%s/", path);
    struct parent inner = {prefix, url, commits, parent->depth + 1};
    return has_submodules ? fetch_children(fetch, &inner, err) : 0;
}

/* `path` is NULL if none could be fetched. */
static void report_missing(const struct submodule_fetch *fetch, const char *path,
                           const struct error *err)
{
    struct repository *repository = fetch->repository;
    bool was_asked = fetch->wanted == SUBMODULES_ALL;
    const char *advice = was_asked || !repository->url
                             ? ""
                             : " If it needs the token, set `git: {submodules: true}`.";
    cleanup_free char *sentence =
        path ? xasprintf("The submodule %s was not fetched: %s.%s", path, err->message, advice)
             : xasprintf("Submodules were not fetched: %s.", err->message);
    *list_add(was_asked ? &repository->caveats : &repository->notes) =
        text_repair(sentence, strlen(sentence));
}

static int fetch_children(struct submodule_fetch *fetch, const struct parent *parent,
                          struct error *err)
{
    struct repository *repository = fetch->repository;
    cleanup_json json_t *urls = NULL;
    cleanup_json json_t *pins = json_array();
    cleanup_json json_t *on_a_side = json_object();
    if (list_by_path(&urls, repository, parent, TREE_TRUSTED, REQUEST_SUBMODULE_URLS, err) < 0)
        return -1;
    for (enum tree tree = 0; tree < TREE_COUNT_WITH_DIFF; tree++) {
        cleanup_json json_t *listed = NULL;
        if (list_by_path(&listed, repository, parent, tree, REQUEST_LIST_SUBMODULES, err) < 0)
            return -1;
        json_array_append(pins, listed);
        if (tree != TREE_TRUSTED)
            json_object_update(on_a_side, listed);
    }
    for (void *at = json_object_iter(on_a_side); at && fetch->tried <= SUBMODULES_MAX;
         at = json_object_iter_next(on_a_side, at)) {
        const char *name = json_object_iter_key(at);
        struct object_id commits[TREE_COUNT_WITH_DIFF] = {0};
        for (enum tree tree = 0; tree < TREE_COUNT_WITH_DIFF; tree++) {
            const char *id = json_string_value(json_object_get(json_array_get(pins, tree), name));
            if (object_id_is_valid(id))
                memcpy(commits[tree].hex, id, OBJECT_ID_LENGTH);
        }
        cleanup_free char *path = xasprintf("%s%s", parent->prefix, name);
        if (fetch_submodule(fetch, parent, path, json_string_value(json_object_get(urls, name)),
                            commits, err) < 0)
            report_missing(fetch, path, err);
        if (cancel_check(err) < 0)
            return -1;
    }
    return 0;
}

int submodules_fetch(struct repository *repository, enum submodules_wanted wanted,
                     struct error *err)
{
    struct submodule_fetch fetch = {repository, wanted, .bytes_left = SUBMODULES_BYTES_MAX};
    struct parent top = {"", repository->url, repository->commit, 0};
    if (repository->has_submodules && fetch_children(&fetch, &top, err) < 0)
        report_missing(&fetch, NULL, err);
    return cancel_check(err);
}
