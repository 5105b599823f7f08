/* Content is kept under its hash, from the first of: the user's own LFS store, the cache, and the
 * server. Only what the default branch points at is cached. */
#include "runner/git/lfs.h"

#include "base/io.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/cache.h"
#include "runner/git/checkout.h"
#include "runner/git/lfs_download.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LFS_BYTES_MAX (2048 * MIB)
#define CACHED_LFS "lfs"

enum { LFS_FILES_MAX = 10000, POINTERS_MAX = 200000 };

struct pointers {
    struct lfs_pointer *items;
    size_t count;
};

static void pointers_free(struct pointers *pointers)
{
    free(pointers->items);
}

static int add_pointers(struct pointers *out, const struct repository *repository, enum tree tree,
                        struct error *err)
{
    cleanup_query struct query query = query_of_tree(repository, tree);
    if (query_send(&query, repository, REQUEST_LIST_POINTERS, 0, err) < 0)
        return -1;
    int more;
    while ((more = call_next_item(&query.call, err)) > 0) {
        struct lfs_pointer pointer = {0};
        const char *oid = take_text(&query.call.reply);
        size_t length = sizeof pointer.oid.hex - 1;
        if (strspn(oid, "0123456789abcdef") != length || oid[length])
            return call_malformed(err);
        if (out->count == POINTERS_MAX)
            return error_set(err, 0, "there are more than %d pointers", POINTERS_MAX);
        memcpy(pointer.oid.hex, oid, length);
        pointer.size = take_number(&query.call.reply, INT64_MAX);
        *list_add(out) = pointer;
    }
    return more;
}

/* The smallest first, so that a limit leaves out the fewest files. */
static int compare_pointers(const void *a, const void *b)
{
    const struct lfs_pointer *one = a;
    const struct lfs_pointer *other = b;
    if (one->size != other->size)
        return one->size < other->size ? -1 : 1;
    return strcmp(one->oid.hex, other->oid.hex);
}

static bool link_content(const char *from_folder, const char *to_folder,
                         const struct lfs_pointer *pointer)
{
    cleanup_free char *from = lfs_content_path(from_folder, pointer);
    cleanup_free char *to = lfs_content_path(to_folder, pointer);
    return link(from, to) == 0;
}

static bool borrow_from_user(const struct repository *repository, const struct lfs_pointer *pointer)
{
    const char *hex = pointer->oid.hex;
    cleanup_free char *from =
        xasprintf("%s/%.2s/%.2s/%s", repository->users_lfs_folder, hex, hex + 2, hex);
    cleanup_free char *to = lfs_content_path(repository->lfs_folder, pointer);
    struct stat st;
    return stat(from, &st) == 0 && (size_t)st.st_size == pointer->size && symlink(from, to) == 0;
}

static int cache_default_content(const struct repository *repository, const char *cached,
                                 struct error *err)
{
    if (!repository_is_fetched_default(repository, TREE_TRUSTED))
        return 0;
    CLEANUP(pointers_free) struct pointers pointers = {0};
    cleanup_free char *folder = xasprintf("%s/lfs-default", repository->folder);
    if (add_pointers(&pointers, repository, TREE_TRUSTED, err) < 0 || folder_make(folder, err) < 0)
        return -1;
    list_each (pointer, &pointers)
        if (!link_content(repository->lfs_folder, folder, pointer))
            link_content(cached, folder, pointer);
    cleanup_json json_t *facts = json_object();
    git_cache_put(repository, CACHED_LFS, folder, facts);
    return 0;
}

static int fetch_content(struct repository *repository, const struct pointers *wanted,
                         struct error *err)
{
    cleanup_free char *cached = xasprintf("%s/lfs-cached", repository->folder);
    repository->lfs_folder = xasprintf("%s/lfs", repository->folder);
    if (folder_make(repository->lfs_folder, err) < 0 || folder_make(cached, err) < 0)
        return -1;
    json_decref(git_cache_take(repository, CACHED_LFS, cached));

    CLEANUP(pointers_free) struct pointers missing = {0};
    size_t bytes_left = LFS_BYTES_MAX;
    size_t files_left = LFS_FILES_MAX;
    size_t left_out = 0;
    list_each (pointer, wanted) {
        if (pointer > wanted->items && compare_pointers(pointer - 1, pointer) == 0)
            continue;
        if (files_left == 0 || pointer->size > SMALLER(bytes_left, CHECKOUT_FILE_MAX)) {
            left_out++;
            continue;
        }
        files_left--;
        bytes_left -= pointer->size;
        if (!(repository->users_lfs_folder && borrow_from_user(repository, pointer)) &&
            !link_content(cached, repository->lfs_folder, pointer))
            *list_add(&missing) = *pointer;
    }
    if (left_out)
        *list_add(&repository->caveats) =
            xasprintf("%zu Git LFS file%s stayed a pointer: the limits are %zu MiB for one, and "
                      "%zu MiB and %d "
                      "files in all.",
                      left_out, text_plural(left_out), CHECKOUT_FILE_MAX / MIB, LFS_BYTES_MAX / MIB,
                      LFS_FILES_MAX);
    if (missing.count == 0)
        return 0;
    if (!repository->default_branch.path)
        return error_set(err, 0, "run `git lfs fetch` in the repository for both sides");
    int result = lfs_download(repository, missing.items, missing.count, err);
    struct error later;
    return cache_default_content(repository, cached, result < 0 ? &later : err) < 0 ? -1 : result;
}

int lfs_fetch(struct repository *repository, struct error *err)
{
    CLEANUP(pointers_free) struct pointers wanted = {0};
    int result = add_pointers(&wanted, repository, TREE_HEAD, err);
    if (result == 0)
        result = add_pointers(&wanted, repository, TREE_BASE, err);
    list_sort(&wanted, compare_pointers);
    if (result < 0 || (wanted.count > 0 && fetch_content(repository, &wanted, err) < 0))
        *list_add(&repository->caveats) =
            xasprintf("Some Git LFS files stayed pointers: %s.", err->message);
    return cancel_check(err);
}
