#include "runner/git/repository.h"

#include "base/text.h"
#include "runner/git/fetch.h"
#include "runner/git/internal.h"
#include "runner/git/local.h"
#include "runner/git/tree_check.h"
#include "runner/net/http.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_FOLLOWED_MAX = 8, LINK_TARGET_MAX = 4096, MESSAGES_MAX = 50 };

bool location_is_url(const char *location)
{
    return text_starts_with(location, "https://") || text_starts_with(location, "http://");
}

static int load_tree(git_tree **out, git_repository *git, const git_oid *oid, struct error *err)
{
    CLEANUP(git_commit_free_at) git_commit *commit = NULL;
    if (git_commit_lookup(&commit, git, oid) < 0 || git_commit_tree(out, commit) < 0)
        return library_error(err, "read the commit %s", oid_text(oid).hex);
    return 0;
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
    library_start();
    CLEANUP(repository_close_at) struct repository *repository = xcalloc(1, sizeof *repository);
    repository->path = xasprintf("%s/git", workdir->path);
    struct resolved commits = {0};
    int result =
        location_is_url(source->location)
            ? fetch_source(&repository->git, &commits, source, repository->path, deadline, err)
            : local_borrow(&repository->git, &commits, source, repository->path, err);
    if (result < 0)
        return -1;
    if (git_repository_odb(&repository->objects, repository->git) < 0)
        return library_error(err, "open the objects");

    repository->commit[SIDE_HEAD] = commits.head;
    repository->commit[SIDE_BASE] = commits.merge_base;
    repository->commit[TREE_TRUSTED] = commits.trusted;
    for (enum tree tree = 0; tree < TREE_COUNT; tree++) {
        repository->commit_id[tree] = oid_text(&repository->commit[tree]);
        if (load_tree(&repository->tree[tree], repository->git, &repository->commit[tree], err) < 0)
            return -1;
    }
    repository->identity = identify(source->location);
    if (tree_check(repository->tree, SIDE_COUNT, &repository->has_submodules, err) < 0)
        return -1;
    *out = TAKE(repository);
    return 0;
}

void repository_close(struct repository *repository)
{
    for (enum tree tree = 0; tree < TREE_COUNT; tree++)
        git_tree_free(repository->tree[tree]);
    free(repository->identity);
    git_odb_free(repository->objects);
    git_repository_free(repository->git);
    free(repository->path);
    free(repository);
}

const char *repository_commit(const struct repository *repository, enum tree tree)
{
    return repository->commit_id[tree].hex;
}

const char *repository_identity(const struct repository *repository)
{
    return repository->identity;
}

bool repository_has_submodules(const struct repository *repository)
{
    return repository->has_submodules;
}

int repository_read_blob(const struct repository *repository, const git_oid *oid, struct buf *out,
                         struct error *err)
{
    size_t size = 0;
    git_object_t type;
    if (git_odb_read_header(&size, &type, repository->objects, oid) < 0)
        return library_error(err, "read a file (in a partial clone, fetch it first)");
    if (size > out->max - out->length)
        return error_set(err, EFBIG, "%zu bytes, and the limit is %zu", size, out->max);
    CLEANUP(git_odb_object_free_at) git_odb_object *object = NULL;
    if (git_odb_read(&object, repository->objects, oid) < 0)
        return library_error(err, "read a file");
    buf_add(out, git_odb_object_data(object), git_odb_object_size(object));
    return 0;
}

/* The path with `.` and `..` worked out, or NULL if it leaves the tree. */
static char *normalise(const char *path)
{
    cleanup_buf struct buf clean = {.max = strlen(path)};
    cleanup_free char *copy = xstrdup(path);
    char *rest = copy;
    for (const char *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0) {
            if (clean.length == 0)
                return NULL;
            const char *slash = strrchr(buf_text(&clean), '/');
            buf_truncate(&clean, slash ? (size_t)(slash - clean.data) : 0);
        } else if (*part && strcmp(part, ".") != 0) {
            buf_printf(&clean, "%s%s", clean.length ? "/" : "", part);
        }
    }
    return buf_take(&clean);
}

/* The entry at `path`, or the first link on the way there. `*end` is where its name ends. */
static git_tree_entry *walk_to(const git_tree *tree, const char *path, size_t *end)
{
    for (*end = strcspn(path, "/");; *end += 1 + strcspn(path + *end + 1, "/")) {
        cleanup_free char *prefix = xstrndup(path, *end);
        git_tree_entry *entry = NULL;
        if (git_tree_entry_bypath(&entry, tree, prefix) < 0)
            return NULL;
        if (path[*end] == '\0' || git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK)
            return entry;
        git_tree_entry_free(entry);
    }
}

int repository_read_file(const struct repository *repository, enum tree tree, const char *path,
                         struct buf *out, struct error *err)
{
    cleanup_free char *wanted = normalise(path);
    for (int links = 0; wanted && links <= LINKS_FOLLOWED_MAX; links++) {
        size_t end = 0;
        CLEANUP(git_tree_entry_free_at)
        git_tree_entry *entry = walk_to(repository->tree[tree], wanted, &end);
        if (!entry || git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
            break;
        if (git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK)
            return repository_read_blob(repository, git_tree_entry_id(entry), out, err) < 0
                       ? error_wrap(err, "%s", path)
                       : 0;
        cleanup_buf struct buf target = {.max = LINK_TARGET_MAX};
        if (repository_read_blob(repository, git_tree_entry_id(entry), &target, err) < 0 ||
            buf_text(&target)[0] == '/')
            break;
        cleanup_free char *joined =
            xasprintf("%.*s/../%s%s", (int)end, wanted, buf_text(&target), wanted + end);
        replace_text(&wanted, normalise(joined));
    }
    return error_set(err, ENOENT, "%s", path);
}

int repository_list_files(const struct repository *repository, enum tree tree, size_t max,
                          struct strings *out, struct error *err)
{
    cleanup_strings struct strings folders = {0};
    strings_add(&folders, "");
    size_t left = SMALLER(max, LISTED_FILES_MAX);
    const git_tree *top = repository->tree[tree];
    for (size_t next = 0; next < folders.count && left > 0; next++) {
        const char *folder = folders.items[next];
        CLEANUP(git_object_free_at) git_object *found = NULL;
        if (*folder &&
            git_object_lookup_bypath(&found, (const git_object *)top, folder, GIT_OBJECT_TREE) < 0)
            return library_error(err, "list %s", folder);
        const git_tree *listed = found ? (const git_tree *)found : top;
        for (size_t i = 0; i < git_tree_entrycount(listed) && left > 0; i++) {
            const git_tree_entry *entry = git_tree_entry_byindex(listed, i);
            const char *name = git_tree_entry_name(entry);
            if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB) {
                *list_add(out) = xasprintf("%s%s", folder, name);
                left--;
            } else if (git_tree_entry_type(entry) == GIT_OBJECT_TREE &&
                       folders.count < LISTED_FILES_MAX) {
                *list_add(&folders) = xasprintf("%s%s/", folder, name);
            }
        }
    }
    return 0;
}

void repository_messages(const struct repository *repository, struct buf *out)
{
    git_oid oid = repository->commit[SIDE_HEAD];
    for (int i = 0; i < MESSAGES_MAX && !git_oid_equal(&oid, &repository->commit[SIDE_BASE]); i++) {
        CLEANUP(git_commit_free_at) git_commit *commit = NULL;
        if (git_commit_lookup(&commit, repository->git, &oid) < 0)
            return;
        buf_printf(out, "%s\n", git_commit_message(commit));
        /* Past a merge, first parents may lead into commits that the base has too. */
        if (git_commit_parentcount(commit) != 1)
            return;
        oid = *git_commit_parent_id(commit, 0);
    }
}
