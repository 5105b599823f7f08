#include "runner/git/repository.h"

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "runner/git/cache.h"
#include "runner/git/dirty.h"
#include "runner/git/fetch.h"
#include "runner/git/lfs.h"
#include "runner/git/local.h"
#include "runner/git/merge.h"
#include "runner/git/submodules.h"
#include "runner/net/http.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#define LISTED_BYTES_MAX (32 * MIB)

bool location_is_url(const char *location)
{
    return text_starts_with(location, "https://") || text_starts_with(location, "http://");
}

static char *identify(const char *location)
{
    if (!location_is_url(location)) {
        char *path = realpath(location + (text_starts_with(location, "file://") ? 7 : 0), NULL);
        return path ? path : xstrdup(location);
    }
    char *url = http_url_without_login(location);
    if (text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    if (text_ends_with(url, ".git"))
        url[strlen(url) - strlen(".git")] = '\0';
    return url;
}

int repository_open(struct repository **out, const struct git_source *source,
                    const struct workdir *workdir, struct deadline deadline, struct error *err)
{
    CLEANUP(repository_close_at) struct repository *repository = xmalloc(sizeof *repository);
    *repository = (struct repository){.folder = xasprintf("%s/git", workdir->path),
                                      .identity = identify(source->location),
                                      .deadline = deadline,
                                      .state = xmalloc(sizeof *repository->state)};
    *repository->state = repository_state_new();
    /* The base defaults to the head, and the trusted commit to the base. */
    struct git_source whole = *source;
    if (!whole.base.ref && !whole.base.id)
        whole.base = whole.head;
    if (!whole.trusted.ref && !whole.trusted.id)
        whole.trusted = whole.base;
    if (folder_make(repository->folder, err) < 0 ||
        (location_is_url(source->location)
             ? fetch_source(repository, &whole, source->trusted.ref, err)
             : local_borrow(repository, &whole, err)) < 0 ||
        (!source->skips_merge && merge_into_target(repository, err) < 0))
        return -1;
    *out = TAKE(repository);
    return 0;
}

void repository_close(struct repository *repository)
{
    query_stop_workers(repository);
    if (repository->keeps_dirty)
        dirty_keep(repository);
    store_free(&repository->change);
    store_free(&repository->default_branch);
    list_each (submodule, &repository->submodules)
        free(submodule->path);
    free(repository->submodules.items);
    strings_free(&repository->notes);
    strings_free(&repository->caveats);
    free(repository->lfs_folder);
    free(repository->users_lfs_folder);
    free(repository->work_folder);
    free(repository->default_name);
    free(repository->token);
    free(repository->url);
    free(repository->state);
    free(repository->identity);
    free(repository->folder);
    free(repository);
}

void repository_keep_uncommitted(struct repository *repository)
{
    repository->keeps_dirty = repository->is_dirty;
}

void repository_set_deadline(struct repository *repository, struct deadline deadline)
{
    repository->deadline = deadline;
}

int repository_complete(struct repository *repository, const struct repository_extras *extras,
                        struct error *err)
{
    repository->private_hosts = extras->private_hosts;
    if (repository->has_submodules && extras->submodules == SUBMODULES_NONE)
        strings_add(&repository->notes, "Submodules are not fetched: their folders were empty. To "
                                        "fetch them, set `git: {submodules: true}`.");
    if (extras->submodules != SUBMODULES_NONE &&
        submodules_fetch(repository, extras->submodules, err) < 0)
        return -1;
    return extras->lfs ? lfs_fetch(repository, err) : 0;
}

bool repository_is_public(const struct repository *repository)
{
    return repository->is_public;
}

bool repository_has_submodule_files(const struct repository *repository)
{
    return repository->submodules.count > 0;
}

const struct strings *repository_notes(const struct repository *repository)
{
    return &repository->notes;
}

const struct strings *repository_caveats(const struct repository *repository)
{
    return &repository->caveats;
}

bool repository_is_default_tip(const struct repository *repository, enum tree tree)
{
    const char *commit = repository->commit[tree].hex;
    return text_equal(commit, repository->default_tip.hex) ||
           text_equal(commit, repository->unpushed_default_tip.hex);
}

bool repository_is_fetched_default(const struct repository *repository, enum tree tree)
{
    return repository->default_branch.path && repository_is_default_tip(repository, tree);
}

const struct submodule *repository_submodule(const struct repository *repository, const char *path)
{
    list_each (submodule, &repository->submodules)
        if (text_equal(submodule->path, path))
            return submodule;
    return NULL;
}

int repository_check(struct checked_tree *out, const struct repository *repository,
                     const char *commit, struct error *err)
{
    cleanup_query struct query query = query_new();
    put_text(&query.call.fields, commit);
    if (query_send(&query, repository, REQUEST_CHECK, 0, err) < 0 ||
        call_item(&query.call, err) < 0)
        return -1;
    out->id = take_id(&query.call.reply);
    out->entry_count = take_number(&query.call.reply, UINT32_MAX);
    out->has_submodules = take_number(&query.call.reply, 1);
    return call_finish(&query.call, err);
}

int repository_set_commits(struct repository *repository, const struct object_id *found,
                           struct error *err)
{
    struct object_id *commit = repository->commit;
    commit[TREE_HEAD] = commit[TREE_DIFF_HEAD] = found[FOUND_HEAD];
    commit[TREE_BASE] = commit[TREE_DIFF_BASE] = found[FOUND_MERGE_BASE];
    commit[TREE_TRUSTED] = found[FOUND_TRUSTED];
    repository->target = found[FOUND_TARGET];
    struct checked_tree head;
    struct checked_tree base;
    if (repository_check(&head, repository, commit[TREE_HEAD].hex, err) < 0 ||
        repository_check(&base, repository, commit[TREE_BASE].hex, err) < 0)
        return -1;
    repository->head_tree = head.id;
    repository->entry_count = LARGER(head.entry_count, base.entry_count);
    repository->has_submodules = head.has_submodules || base.has_submodules;
    return 0;
}

int repository_add_remedy(const struct repository *repository, struct error *err)
{
    if (err->code != EIO)
        return -1;
    struct error cause = *err;
    if (repository->is_partial_clone)
        return error_set_kind(err, ERROR_USAGE,
                              "%s; this is a partial clone, which lacks files: run `git fetch "
                              "--refetch --no-filter` in it, or give its URL to --repo",
                              cause.message);
    if (!repository->default_branch.path)
        return error_set_plain(err, EIO, "%s; run `git fsck` in the repository", cause.message);
    git_cache_drop(repository, CACHED_OBJECTS);
    return error_set_plain(err, EIO, "%s; the next run will fetch all objects anew", cause.message);
}

const char *repository_commit(const struct repository *repository, enum tree tree)
{
    return repository->commit[tree].hex;
}

const char *repository_target(const struct repository *repository)
{
    return repository->target.hex;
}

enum merge_state repository_merge_state(const struct repository *repository)
{
    return repository->merge_state;
}

const char *repository_default_branch(const struct repository *repository)
{
    return repository->default_name;
}

const char *repository_identity(const struct repository *repository)
{
    return repository->identity;
}

static int read_file(const struct repository *repository, enum tree tree, const char *path,
                     bool only_start, struct buf *out, struct error *err)
{
    if (strlen(path) >= MESSAGE_MAX / 2)
        return error_set(err, ENOENT, "%.200s", path);
    cleanup_query struct query query = query_of_tree(repository, tree);
    put_text(&query.call.fields, path);
    put_number(&query.call.fields, out->max - out->length);
    put_number(&query.call.fields, only_start);
    if (query_send(&query, repository, REQUEST_READ_FILE, 0, err) < 0 ||
        call_all_data(&query.call, out, err) < 0)
        return repository_add_remedy(repository, err);
    return 0;
}

int repository_read_file(const struct repository *repository, enum tree tree, const char *path,
                         struct buf *out, struct error *err)
{
    return read_file(repository, tree, path, false, out, err);
}

int repository_read_start(const struct repository *repository, enum tree tree, const char *path,
                          struct buf *out, struct error *err)
{
    return read_file(repository, tree, path, true, out, err);
}

int repository_read_files(const struct repository *repository, enum tree tree,
                          const char *const *paths, size_t count, struct buf *contents,
                          struct error *err)
{
    cleanup_query struct query query = query_of_tree(repository, tree);
    put_number(&query.call.fields, contents[0].max);
    for (size_t i = 0; i < count; i++)
        put_text(&query.call.fields, strlen(paths[i]) < PATH_MAX ? paths[i] : "");
    if (query_send(&query, repository, REQUEST_READ_FILES, 0, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (call_item(&query.call, err) < 0 ||
            call_data(&query.call, &contents[i], take_number(&query.call.reply, SIZE_MAX), err) < 0)
            return -1;
    return call_finish(&query.call, err);
}

int repository_list_files(const struct repository *repository, enum tree tree, size_t max,
                          struct strings *out, struct error *err)
{
    size_t left = SMALLER(max, LISTED_FILES_MAX);
    cleanup_query struct query query = query_of_tree(repository, tree);
    put_number(&query.call.fields, left);
    if (query_send(&query, repository, REQUEST_LIST_FILES, 0, err) < 0)
        return -1;
    int more;
    for (size_t bytes = 0; (more = call_next_item(&query.call, err)) > 0; left--) {
        const char *path = take_text(&query.call.reply);
        bytes += strlen(path);
        if (left == 0 || bytes > LISTED_BYTES_MAX)
            return 0;
        strings_add(out, path);
    }
    return more;
}

void repository_messages(const struct repository *repository, struct buf *out)
{
    cleanup_query struct query query = query_new();
    put_text(&query.call.fields, repository->commit[TREE_DIFF_HEAD].hex);
    put_text(&query.call.fields, repository->commit[TREE_DIFF_BASE].hex);
    put_number(&query.call.fields, out->max - out->length);
    struct error err;
    if ((query_send(&query, repository, REQUEST_MESSAGES, 0, &err) < 0 ||
         call_all_data(&query.call, out, &err) < 0) &&
        err.code != ECANCELED)
        log_warning("cannot read the commit messages: %s", err.message);
}
