/* Trees, one a line. Each word is an entry: a file, or `DIGIT/NAME` for the tree of an earlier
 * line. If the check accepts the last one, a walk of it finds what it counted and no dangerous
 * name. */
#include "base/buf.h"
#include "runner/git/jailed/tree_check.h"
#include "tests/fuzz/fuzz.h"

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <strings.h>

enum { TREES_MAX = 10, WALKED_MAX = 10000 };

static int visit(const char *folder, const git_tree_entry *entry, void *context)
{
    struct tree_facts *seen = context;
    const char *name = git_tree_entry_name(entry);
    fuzz_require(!strchr(name, '/') && strcmp(name, "..") != 0 && strcasecmp(name, ".git") != 0);
    seen->entries++;
    seen->path_bytes += strlen(folder) + strlen(name) + 1;
    return 0;
}

static git_oid write_tree(git_odb *objects, char *line, const git_oid *earlier, size_t count)
{
    cleanup_buf struct buf raw = {.max = MIB};
    for (const char *word; (word = strsep(&line, " "));) {
        bool is_folder = *word >= '0' && (size_t)(*word - '0') < count && word[1] == '/';
        buf_printf(&raw, "%s %s%c", is_folder ? "40000" : "100644", word + 2 * is_folder, '?');
        raw.data[raw.length - 1] = '\0';
        buf_add(&raw, earlier[is_folder ? *word - '0' : 0].id, OBJECT_ID_LENGTH / 2);
    }
    git_oid oid;
    fuzz_require(git_odb_write(&oid, objects, raw.data, raw.length, GIT_OBJECT_TREE) == 0);
    return oid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    library_start();
    CLEANUP(git_odb_free_at) git_odb *objects = NULL;
    CLEANUP(git_repository_free_at) git_repository *git = NULL;
    git_odb_backend *memory = NULL;
    fuzz_require(git_odb_new(&objects) == 0 && git_mempack_new(&memory) == 0 &&
                 git_odb_add_backend(objects, memory, 1) == 0 &&
                 git_repository_wrap_odb(&git, objects) == 0);
    git_oid trees[TREES_MAX] = {0};
    size_t count = 0;
    cleanup_free char *text = xstrndup((const char *)data, size);
    for (char *rest = text, *line; count < TREES_MAX && (line = strsep(&rest, "\n")); count++)
        trees[count] = write_tree(objects, line, trees, count);

    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    struct tree_facts facts;
    struct tree_facts seen = {0};
    struct error err;
    if (git_tree_lookup(&tree, git, &trees[count - 1]) < 0 || tree_check(&facts, tree, &err) < 0 ||
        facts.entries > WALKED_MAX)
        return 0;
    fuzz_require(git_tree_walk(tree, GIT_TREEWALK_PRE, visit, &seen) == 0);
    fuzz_require(seen.entries == facts.entries && seen.path_bytes == facts.path_bytes);
    return 0;
}
