/* The runner reads the user's settings and refs, which are the user's own, and hands glovebox-git
 * plain ids. The objects may have been fetched from anyone, so the runner's handle on the
 * repository is cut off from them. */
#include "runner/git/local.h"

#include "base/io.h"
#include "base/text.h"
#include "runner/git/dirty.h"
#include "runner/git/library.h"

#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <stdlib.h>

#define ORIGIN "refs/remotes/origin/"
#define ALTERNATES_FILE_MAX MIB
#define REFS_BYTES_MAX (64 * MIB)

enum { OBJECT_FOLDERS_MAX = 64 };

static int read_empty_blob(void **data, size_t *length, git_object_t *type,
                           git_odb_backend *backend, const git_oid *oid)
{
    (void)oid;
    *data = git_odb_backend_data_alloc(backend, 1);
    *length = 0;
    *type = GIT_OBJECT_BLOB;
    return *data ? 0 : -1;
}

static void free_backend(git_odb_backend *backend)
{
    free(backend);
}

/* From now on every object is an empty blob, which lets libgit2 turn names such as `@{upstream}`
 * into ids. */
static int hide_objects(git_repository *user_repo)
{
    CLEANUP(git_odb_free_at) git_odb *objects = NULL;
    if (git_odb_new(&objects) < 0)
        return -1;
    git_odb_backend *backend = xmalloc(sizeof *backend);
    *backend = (git_odb_backend){
        .version = GIT_ODB_BACKEND_VERSION, .read = read_empty_blob, .free = free_backend};
    return git_odb_add_backend(objects, backend, 1) < 0
               ? -1
               : git_repository_set_odb(user_repo, objects);
}

static int open_user_repo(git_repository **out, const char *location, struct error *err)
{
    const char *path = text_starts_with(location, "file://") ? location + 7 : location;
    library_start();
    if (git_repository_open_ext(out, path, 0, NULL) == 0 && hide_objects(*out) == 0)
        return 0;
    if (strstr(path, "://") || text_starts_with(path, "git@"))
        error_format(err, 0, "cannot fetch %s; give an https:// URL or a local clone", location);
    else
        (void)library_error(err, "%s is not a git repository; give a clone's folder to --repo",
                            path);
    return error_mark(err, ERROR_USAGE);
}

/* Adds the user's object folder and, transitively, its alternates, since the jail must list every
 * folder that it reads. */
static int borrow_objects(struct store *store, git_repository *user_repo, struct error *err)
{
    cleanup_free char *own = xasprintf("%sobjects", git_repository_commondir(user_repo));
    size_t next = store->readable.count;
    if (store_borrow(store, own, err) < 0)
        return -1;
    for (; next < SMALLER(store->readable.count, OBJECT_FOLDERS_MAX); next++) {
        const char *folder = store->readable.items[next];
        cleanup_free char *path = xasprintf("%s/info/alternates", folder);
        cleanup_buf struct buf lines = {.max = ALTERNATES_FILE_MAX};
        if (file_read(&lines, path, err) < 0)
            continue;
        for (char *rest = lines.data, *line; (line = strsep(&rest, "\r\n"));) {
            cleanup_free char *joined = xasprintf("%s/%s", *line == '/' ? "" : folder, line);
            cleanup_free char *lender = *line ? realpath(joined, NULL) : NULL;
            if (lender && store_borrow(store, lender, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int copy_refs(const struct store *store, git_repository *user_repo, struct error *err)
{
    CLEANUP(git_reference_iterator_free_at) git_reference_iterator *refs = NULL;
    if (git_reference_iterator_new(&refs, user_repo) < 0)
        return library_error(err, "list the repository's branches and tags");
    cleanup_buf struct buf lines = {.max = REFS_BYTES_MAX};
    for (git_reference *ref; git_reference_next(&ref, refs) == 0; git_reference_free(ref))
        if (git_reference_target(ref))
            buf_printf(&lines, "%s %s\n", oid_text(git_reference_target(ref)).hex,
                       git_reference_name(ref));
    if (lines.overflowed)
        return error_set(err, 0, "the repository's refs pass %zu MiB", REFS_BYTES_MAX / MIB);
    return store_write(store, "packed-refs", buf_text(&lines), err);
}

static int marks_partial_clone(const git_config_entry *entry, void *unused)
{
    (void)unused;
    return text_equal(entry->name, "extensions.partialclone") ||
           (text_starts_with(entry->name, "remote.") && text_ends_with(entry->name, ".promisor"));
}

/* This tests each name itself, since libgit2 1.5 leaks memory for each name that a pattern does not
 * match. */
static bool is_partial_clone(git_repository *user_repo)
{
    CLEANUP(git_config_free_at) git_config *config = NULL;
    return git_repository_config_snapshot(&config, user_repo) == 0 &&
           git_config_foreach(config, marks_partial_clone, NULL) > 0;
}

/* A new expression in which the leading name has become its id, if it is a name. */
static char *expand_name(git_repository *user_repo, const char *expression)
{
    size_t length = strcspn(expression, "~^");
    cleanup_free char *name = xstrndup(expression, length);
    CLEANUP(git_object_free_at) git_object *object = NULL;
    if (git_revparse_single(&object, user_repo, name) < 0)
        return xstrdup(expression);
    return xasprintf("%s%s", oid_text(git_object_id(object)).hex, expression + length);
}

static int resolve(struct object_id *commits, const struct repository *repository,
                   git_repository *user_repo, const struct git_source *source, struct error *err)
{
    cleanup_query struct query query = query_new();
    put_text(&query.call.fields, source->location);
    const struct git_revision revisions[] = {source->head, source->base, source->trusted};
    for (size_t i = 0; i < COUNT_OF(revisions); i++) {
        const char *name = text_or(revisions[i].id, revisions[i].ref);
        if (text_equal(name, DEFAULT_BRANCH_REF))
            name = repository->default_tip.hex;
        if (!*name)
            return error_set_kind(err, ERROR_USAGE,
                                  "%s has no origin/HEAD, main or master; name what the change "
                                  "would be merged into with --base",
                                  source->location);
        cleanup_free char *expression = expand_name(user_repo, name);
        put_text(&query.call.fields, name);
        put_text(&query.call.fields, expression);
    }
    if (query_send(&query, repository, REQUEST_RESOLVE, 0, err) < 0 ||
        call_item(&query.call, err) < 0)
        return -1;
    for (size_t i = 0; i < FOUND_COUNT; i++)
        commits[i] = take_id(&query.call.reply);
    return call_finish(&query.call, err);
}

/* A tool that checks out a pull request may give it any name, but has it follow another ref. */
static bool follows_only_origin(git_repository *user_repo, const char *branch)
{
    CLEANUP(git_config_free_at) git_config *config = NULL;
    cleanup_free char *remote_key = xasprintf("branch.%s.remote", branch);
    cleanup_free char *merge_key = xasprintf("branch.%s.merge", branch);
    cleanup_free char *ref = xasprintf("refs/heads/%s", branch);
    const char *remote = NULL;
    const char *merge = NULL;
    if (git_repository_config_snapshot(&config, user_repo) < 0)
        return false;
    return git_config_get_string(&remote, config, remote_key) < 0 ||
           (text_equal(remote, "origin") && git_config_get_string(&merge, config, merge_key) == 0 &&
            text_equal(merge, ref));
}

static void find_unpushed_tip(struct repository *repository, git_repository *user_repo,
                              const char *branch)
{
    cleanup_free char *name = xasprintf("refs/heads/%s", branch);
    git_oid oid;
    if (git_reference_name_to_id(&oid, user_repo, name) < 0 ||
        !follows_only_origin(user_repo, branch))
        return;
    struct object_id tip = oid_text(&oid);
    const char *pushed = repository->default_tip.hex;
    struct git_source pair = {.head.id = tip.hex, .base.id = pushed, .trusted.id = pushed};
    struct object_id commits[FOUND_COUNT];
    struct error ignored;
    if (!text_equal(tip.hex, pushed) &&
        resolve(commits, repository, user_repo, &pair, &ignored) == 0 &&
        text_equal(commits[FOUND_MERGE_BASE].hex, pushed))
        repository->unpushed_default_tip = tip;
}

static void find_default_branch(struct repository *repository, git_repository *user_repo)
{
    static const char *const names[] = {ORIGIN "HEAD", ORIGIN "main", ORIGIN "master",
                                        "refs/heads/main", "refs/heads/master"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CLEANUP(git_reference_free_at) git_reference *named = NULL;
        CLEANUP(git_reference_free_at) git_reference *branch = NULL;
        if (git_reference_lookup(&named, user_repo, names[i]) < 0 ||
            git_reference_resolve(&branch, named) < 0)
            continue;
        repository->default_tip = oid_text(git_reference_target(branch));
        const char *name = git_reference_name(branch);
        repository->default_name =
            xstrdup(text_starts_with(name, ORIGIN) ? name + strlen(ORIGIN)
                                                   : git_reference_shorthand(branch));
        if (text_starts_with(name, ORIGIN))
            find_unpushed_tip(repository, user_repo, repository->default_name);
        return;
    }
}

int local_borrow(struct repository *repository, const struct git_source *source, struct error *err)
{
    CLEANUP(git_repository_free_at) git_repository *user_repo = NULL;
    struct store *store = &repository->change;
    if (open_user_repo(&user_repo, source->location, err) < 0 ||
        store_create(store, repository, "change", err) < 0 ||
        borrow_objects(store, user_repo, err) < 0 || copy_refs(store, user_repo, err) < 0 ||
        store_copy_shallow(store->path, git_repository_commondir(user_repo), err) < 0)
        return -1;
    repository->is_partial_clone = is_partial_clone(user_repo);
    repository->users_lfs_folder = xasprintf("%slfs/objects", git_repository_commondir(user_repo));
    if (git_repository_workdir(user_repo))
        repository->work_folder = realpath(git_repository_workdir(user_repo), NULL);

    struct git_source committed = *source;
    struct object_id uncommitted;
    if (source->dirty) {
        cleanup_free char *objects = xasprintf("%s/" DIRTY_OBJECTS_FOLDER, repository->folder);
        if (dirty_commit(&uncommitted, repository, err) < 0 ||
            store_borrow(store, objects, err) < 0)
            return -1;
        committed.head = (struct git_revision){.id = uncommitted.hex};
        repository->is_dirty = true;
        strings_add(&repository->notes, UNCOMMITTED_NOTE_START ", with its uncommitted work.");
    } else if (dirty_borrow_kept(repository, source->head.id, err) < 0) {
        return -1;
    }
    find_default_branch(repository, user_repo);
    struct object_id found[FOUND_COUNT];
    if (resolve(found, repository, user_repo, &committed, err) < 0 ||
        repository_set_commits(repository, found, err) < 0)
        return repository_add_remedy(repository, err);
    if (source->mentions_dirty && text_equal(committed.head.ref, "HEAD") &&
        dirty_exists(repository))
        strings_add(&repository->caveats,
                    "Uncommitted work was left out. To review it too, add --dirty.");
    return 0;
}

bool local_borrow_submodule(struct repository *repository, const char *path)
{
    if (!repository->work_folder)
        return false;
    cleanup_free char *folder = xasprintf("%s/%s", repository->work_folder, path);
    /* A link that the change put on the way could lead to any of the user's repositories. */
    cleanup_free char *real = realpath(folder, NULL);
    CLEANUP(git_repository_free_at) git_repository *inner = NULL;
    struct error ignored;
    return text_equal(real, folder) &&
           git_repository_open_ext(&inner, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) == 0 &&
           !git_repository_is_bare(inner) &&
           borrow_objects(&repository->change, inner, &ignored) == 0;
}
