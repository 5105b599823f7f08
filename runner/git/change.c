#include "runner/git/change.h"

#include "base/text.h"
#include "runner/git/internal.h"
#include "runner/git/tree_check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { RENAME_CANDIDATES_MAX = 1000 };

static struct file_version version_of(const git_diff_file *file)
{
    if (!(file->flags & GIT_DIFF_FLAG_EXISTS))
        return (struct file_version){0};
    return (struct file_version){xstrdup(file->path), oid_text(&file->id), file->mode};
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct changed_file *)a)->path, ((const struct changed_file *)b)->path);
}

static int list_between(struct change *out, git_tree *base, git_tree *head, struct error *err)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_INCLUDE_TYPECHANGE | GIT_DIFF_SKIP_BINARY_CHECK;
    options.ignore_submodules = GIT_SUBMODULE_IGNORE_NONE;
    git_diff_find_options renames;
    git_diff_find_options_init(&renames, GIT_DIFF_FIND_OPTIONS_VERSION);
    renames.flags = GIT_DIFF_FIND_RENAMES;
    renames.rename_limit = RENAME_CANDIDATES_MAX;

    CLEANUP(git_diff_free_at) git_diff *diff = NULL;
    if (git_diff_tree_to_tree(&diff, git_tree_owner(base), base, head, &options) < 0)
        return library_error(err, "compare the base and the head");
    if (git_diff_num_deltas(diff) > CHANGED_FILES_MAX)
        return error_set(err, 0, "%zu files changed, and the limit is %d; split the change",
                         git_diff_num_deltas(diff), CHANGED_FILES_MAX);
    if (git_diff_find_similar(diff, &renames) < 0)
        return library_error(err, "look for renamed files");

    for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        struct changed_file *file = list_add(out);
        file->version[SIDE_HEAD] = version_of(&delta->new_file);
        file->version[SIDE_BASE] = version_of(&delta->old_file);
        file->path = text_repair(delta->new_file.path, strlen(delta->new_file.path));
    }
    list_sort(out, compare_files);
    return 0;
}

int change_list(struct change *out, const struct repository *repository, struct error *err)
{
    return list_between(out, repository->tree[TREE_BASE], repository->tree[TREE_HEAD], err);
}

int change_list_since(struct change *out, const struct repository *repository, const char *commit,
                      enum side side, struct error *err)
{
    git_oid oid;
    CLEANUP(git_commit_free_at) git_commit *found = NULL;
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    bool has_submodules;
    if (!oid_parse(&oid, commit) || git_commit_lookup(&found, repository->git, &oid) < 0 ||
        git_commit_tree(&tree, found) < 0)
        return error_set(err, ENOENT, "the earlier commit %.40s", text_or(commit, ""));
    if (tree_check(&tree, 1, &has_submodules, err) < 0)
        return -1;
    return list_between(out, tree, repository->tree[side], err);
}

int change_read_version(const struct changed_file *file, enum side side,
                        const struct repository *repository, struct buf *out, struct error *err)
{
    const struct file_version *version = &file->version[side];
    git_oid oid;
    if (!version->path || !oid_parse(&oid, version->blob.hex))
        return error_set(err, ENOENT, "%s", file->path);
    if (version->mode != GIT_FILEMODE_COMMIT)
        return repository_read_blob(repository, &oid, out, err);
    buf_printf(out, "Subproject commit %s\n", version->blob.hex);
    return 0;
}

struct changed_file *change_find(const struct change *change, const char *path)
{
    if (change->count == 0)
        return NULL;
    cleanup_free char *wanted = xstrdup(path);
    struct changed_file key = {.path = wanted};
    struct changed_file *found =
        bsearch(&key, change->items, change->count, sizeof key, compare_files);
    if (found)
        return found;
    list_each (file, change)
        if (text_equal(file->version[SIDE_BASE].path, path))
            return file;
    return NULL;
}

bool change_covers(const struct changed_file *file, enum side side, int64_t first, int64_t last)
{
    list_each (hunk, &file->hunks)
        if (first >= hunk->start[side] && last < hunk->start[side] + hunk->lines[side])
            return true;
    return false;
}

void change_free(struct change *change)
{
    list_each (file, change) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            free(file->version[side].path);
        free(file->path);
        free(file->heading);
        free(file->patch);
        free(file->hunks.items);
    }
    free(change->items);
    *change = (struct change){0};
}
