#include "runner/git/tree_check.h"

#include "base/task.h"
#include "base/text.h"
#include "runner/git/oid_map.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct check {
    /* For each tree checked, so that a few objects that expand to billions cost only those few. */
    struct oid_map entries;
    struct oid_map heights;
    bool has_submodules;
};

static int check_names(const git_tree *tree, struct error *err)
{
    size_t count = git_tree_entrycount(tree);
    cleanup_free const char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = names[i] = git_tree_entry_name(entry);
        if (!*name || strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            strcasecmp(name, ".git") == 0 || strlen(name) > TREE_NAME_MAX)
            return error_set(err, 0, "an entry is named \"%.300s\"", name);
        /* A diff merges two sorted lists, so a misplaced entry could slip past it. */
        if (i > 0 && git_tree_entry_cmp(git_tree_entry_byindex(tree, i - 1), entry) > 0)
            return error_set(err, 0, "the entry \"%s\" is out of order", name);
    }
    /* Git sorts a folder as if its name ended in a slash, so twins need not be neighbours. */
    list_sort_items(names, count, sizeof *names, text_compare_at);
    for (size_t i = 1; i < count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return error_set(err, 0, "two entries are named \"%s\"", names[i]);
    return 0;
}

static int check_tree(struct check *check, git_repository *git, const git_oid *oid, uint32_t depth,
                      struct error *err)
{
    uint32_t height = oid_map_get(&check->heights, oid);
    if (depth + height > TREE_DEPTH_MAX)
        return error_set(err, 0, "folders are nested more than %d deep", TREE_DEPTH_MAX);
    if (height)
        return 0;
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (git_tree_lookup(&tree, git, oid) < 0)
        return library_error(err, "a folder is missing");
    if (cancel_check(err) < 0 || check_names(tree, err) < 0)
        return -1;

    uint32_t entries = 1;
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const git_oid *child = git_tree_entry_id(entry);
        check->has_submodules |= git_tree_entry_type(entry) == GIT_OBJECT_COMMIT;
        if (git_tree_entry_type(entry) != GIT_OBJECT_TREE) {
            entries++;
        } else if (check_tree(check, git, child, depth + 1, err) == 0) {
            entries += oid_map_get(&check->entries, child);
            height = LARGER(height, oid_map_get(&check->heights, child));
        } else {
            return -1;
        }
        if (entries > TREE_ENTRIES_MAX)
            return error_set(err, 0, "it has more than %d files and folders", TREE_ENTRIES_MAX);
    }
    oid_map_add(&check->entries, oid, entries);
    oid_map_add(&check->heights, oid, height + 1);
    return 0;
}

int tree_check(git_tree *const *trees, size_t count, bool *has_submodules, struct error *err)
{
    struct check check = {0};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = check_tree(&check, git_tree_owner(trees[i]), git_tree_id(trees[i]), 0, err);
    oid_map_free(&check.entries);
    oid_map_free(&check.heights);
    *has_submodules = check.has_submodules;
    return result < 0 ? error_wrap(err, "refusing to check out this tree") : 0;
}
