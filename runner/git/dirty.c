#include "runner/git/dirty.h"

#include "base/cache.h"
#include "base/io.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "runner/git/checkout.h"
#include "runner/git/library.h"
#include "sandbox/vm/entries.h"

#include <errno.h>
#include <git2/sys/repository.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { KEPT_COMMITS_MAX = 20 };

/* The user's repository, with the run's object folder in the place of its own. */
struct working_copy {
    const struct repository *repository;
    git_repository *git;
    git_index *index; /* changed only in memory */
    git_diff *unstaged;
    struct error *err;
    bool stopped;
};

static void working_copy_close(struct working_copy *copy)
{
    git_diff_free(copy->unstaged);
    git_index_free(copy->index);
    git_repository_free(copy->git);
    library_use_users_settings(false);
}

static int check_time(struct working_copy *copy)
{
    copy->stopped = cancel_check(copy->err) < 0 ||
                    (deadline_passed(copy->repository->deadline) &&
                     error_set(copy->err, ETIMEDOUT, "read the working tree") < 0);
    return copy->stopped ? GIT_EUSER : 0;
}

static int on_progress(const git_diff *diff, const char *old_path, const char *new_path, void *copy)
{
    (void)diff, (void)old_path, (void)new_path;
    return check_time(copy);
}

static int working_copy_open(struct working_copy *copy, unsigned diff_flags, struct error *err)
{
    const struct repository *repository = copy->repository;
    cleanup_free char *folder = xasprintf("%s/" DIRTY_OBJECTS_FOLDER, repository->folder);
    CLEANUP(git_odb_free_at) git_odb *objects = NULL;
    git_odb_backend *backend = NULL;
    /* A file that only the user's global rules ignore may be a secret. */
    library_use_users_settings(true);
    /* The trees name files that are in the user's objects, which this handle cannot see. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);

    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_INCLUDE_TYPECHANGE | diff_flags;
    options.ignore_submodules = GIT_SUBMODULE_IGNORE_DIRTY;
    options.progress_cb = on_progress;
    options.payload = copy;
    if (folder_make(folder, err) < 0)
        return -1;
    if (git_repository_open(&copy->git, repository->work_folder) < 0 || git_odb_new(&objects) < 0 ||
        git_odb_backend_loose(&backend, folder, -1, false, 0, 0) < 0 ||
        git_odb_add_backend(objects, backend, 1) < 0 ||
        git_repository_set_odb(copy->git, objects) < 0 ||
        git_repository_index(&copy->index, copy->git) < 0 ||
        git_diff_index_to_workdir(&copy->unstaged, copy->git, copy->index, &options) < 0)
        return copy->stopped ? -1 : library_error(err, "read the working tree");
    return 0;
}

static int stage(struct working_copy *copy, const git_diff_delta *delta, struct error *err)
{
    const char *path = delta->new_file.path;
    cleanup_free char *full = xasprintf("%s/%s", copy->repository->work_folder, path);
    struct stat st;
    /* This is another repository that lies in this one, and is no submodule. */
    if (text_ends_with(path, "/"))
        return 0;
    bool exists = delta->status != GIT_DELTA_DELETED && lstat(full, &st) == 0;
    if (exists && (size_t)st.st_size > CHECKOUT_FILE_MAX)
        return error_set_kind(err, ERROR_USAGE, "%s passes %zu MiB; add it to .gitignore", path,
                              CHECKOUT_FILE_MAX / MIB);
    if ((exists ? git_index_add_bypath : git_index_remove_bypath)(copy->index, path) < 0)
        return library_error(err, "read %s", path);
    return 0;
}

/* Writes the tree from a copy of the index, because the user's index caches the ids of trees that
 * are not among our objects. */
static int write_tree(git_oid *out, const struct working_copy *copy)
{
    CLEANUP(git_index_free_at) git_index *plain = NULL;
    int status = git_index_new(&plain);
    for (size_t i = 0; status == 0 && i < git_index_entrycount(copy->index); i++)
        status = git_index_add(plain, git_index_get_byindex(copy->index, i));
    return status < 0 ? status : git_index_write_tree_to(out, plain, copy->git);
}

int dirty_commit(struct object_id *out, const struct repository *repository, struct error *err)
{
    if (!repository->work_folder)
        return error_set_kind(err, ERROR_USAGE,
                              "--dirty needs a working tree; give a clone's folder to --repo");
    CLEANUP(working_copy_close) struct working_copy copy = {.repository = repository, .err = err};
    if (working_copy_open(&copy, GIT_DIFF_RECURSE_UNTRACKED_DIRS, err) < 0)
        return -1;
    for (size_t i = 0; i < git_diff_num_deltas(copy.unstaged); i++)
        if (check_time(&copy) < 0 || stage(&copy, git_diff_get_delta(copy.unstaged, i), err) < 0)
            return -1;

    git_oid head;
    git_oid tree;
    git_oid commit;
    if (git_reference_name_to_id(&head, copy.git, "HEAD") < 0)
        return error_set_kind(err, ERROR_USAGE, "HEAD names no commit yet; commit once first");
    CLEANUP(git_odb_free_at) git_odb *objects = NULL;
    if (write_tree(&tree, &copy) < 0 || git_repository_odb(&objects, copy.git) < 0)
        return library_error(err, "record the working tree");
    cleanup_free char *signature =
        xasprintf("Glovebox <glovebox@example.com> %lld +0000", (long long)time(NULL));
    cleanup_free char *text =
        xasprintf("tree %s\nparent %s\nauthor %s\ncommitter %s\n\nUncommitted work\n",
                  oid_text(&tree).hex, oid_text(&head).hex, signature, signature);
    if (git_odb_write(&commit, objects, text, strlen(text), GIT_OBJECT_COMMIT) < 0)
        return library_error(err, "record the working tree");
    *out = oid_text(&commit);
    return 0;
}

int repository_prune_uncommitted(uint64_t *freed, int64_t since, struct error *err)
{
    return entries_prune(freed, DIRTY_OBJECTS_FOLDER,
                         (struct entry_limits){KEPT_COMMITS_MAX, UINT64_MAX, since}, err);
}

static int kept_path(char **out, const char *id, struct error *err)
{
    cleanup_free char *folder = NULL;
    if (cache_folder(&folder, DIRTY_OBJECTS_FOLDER, err) < 0)
        return -1;
    *out = xasprintf("%s/%s", folder, id);
    return 0;
}

static int move_into_cache(const struct repository *repository, struct error *err)
{
    cleanup_free char *objects = xasprintf("%s/" DIRTY_OBJECTS_FOLDER, repository->folder);
    cleanup_free char *kept = NULL;
    uint64_t freed = 0;
    if (kept_path(&kept, repository->commit[TREE_DIFF_HEAD].hex, err) < 0)
        return -1;
    if (rename(objects, kept) < 0 && errno != ENOTEMPTY)
        return error_set(err, errno, "rename to %s", kept);
    return repository_prune_uncommitted(&freed, 0, err);
}

void dirty_keep(const struct repository *repository)
{
    struct error err;
    if (move_into_cache(repository, &err) < 0)
        log_warning("cannot keep the uncommitted work for a replay: %s", err.message);
}

int dirty_borrow_kept(struct repository *repository, const char *id, struct error *err)
{
    cleanup_free char *kept = NULL;
    if (!object_id_is_valid(id))
        return 0;
    if (kept_path(&kept, id, err) < 0)
        return -1;
    return stat(kept, &(struct stat){0}) < 0 ? 0 : store_borrow(&repository->change, kept, err);
}

bool dirty_exists(const struct repository *repository)
{
    struct error ignored;
    CLEANUP(working_copy_close)
    struct working_copy copy = {.repository = repository, .err = &ignored};
    git_oid staged;
    if (!repository->work_folder || working_copy_open(&copy, 0, &ignored) < 0)
        return false;
    return git_diff_num_deltas(copy.unstaged) > 0 ||
           (write_tree(&staged, &copy) == 0 &&
            !text_equal(oid_text(&staged).hex, repository->head_tree.hex));
}
