/* Merges the head into the target, as the merge button would.
 *
 * The repository is bare, and has no index, HEAD or settings. So libgit2 finds no attributes, and a
 * change cannot choose a merge driver. The commit depends only on its parents, so that a replay
 * makes the same one.
 *
 * New objects gather in memory and are written as one pack, because the jail forbids the folders
 * and renames that loose objects need. */
#include "base/text.h"
#include "runner/git/jailed/requests.h"

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>

enum { RENAME_CANDIDATES_MAX = 1000, ABOVE_FILES_PRIORITY = 1000 };

DEFINE_CLEANUP(git_packbuilder, git_packbuilder_free)

/* libgit2 skips an object that it already has only if it can renew its file's time, which the jail
 * forbids. Without that hook it just looks the object up. */
static void keep_file_times(git_odb *objects)
{
    git_odb_backend *backend;
    for (size_t i = 0; i < git_odb_num_backends(objects); i++)
        if (git_odb_get_backend(&backend, objects, i) == 0)
            backend->freshen = NULL;
}

static int merge_to_index(git_index **out, const struct session *session, const git_commit *target,
                          const git_commit *head, const git_commit *merge_base)
{
    git_merge_options options;
    git_merge_options_init(&options, GIT_MERGE_OPTIONS_VERSION);
    options.flags = GIT_MERGE_FIND_RENAMES | GIT_MERGE_FAIL_ON_CONFLICT | GIT_MERGE_SKIP_REUC;
    options.target_limit = RENAME_CANDIDATES_MAX;
    /* The nearest to the histogram diff with which git merges. */
    options.file_flags = GIT_MERGE_FILE_DIFF_PATIENCE;
    /* This also merges several merge bases into one, but needs a history that libgit2 can walk. */
    if (HAVE_SHALLOW_FETCH || !git_repository_is_shallow(session->git))
        return git_merge_commits(out, session->git, target, head, &options);
    CLEANUP(git_tree_free_at) git_tree *ancestor = NULL;
    CLEANUP(git_tree_free_at) git_tree *ours = NULL;
    CLEANUP(git_tree_free_at) git_tree *theirs = NULL;
    if (git_commit_tree(&ancestor, merge_base) < 0 || git_commit_tree(&ours, target) < 0 ||
        git_commit_tree(&theirs, head) < 0)
        return GIT_ERROR;
    return git_merge_trees(out, session->git, ancestor, ours, theirs, &options);
}

static int write_commit(git_oid *out, const struct session *session, git_index *index,
                        const git_commit *target, const git_commit *head)
{
    git_oid tree;
    if (git_index_write_tree_to(&tree, index, session->git) < 0)
        return -1;
    git_time_t time = LARGER(git_commit_time(target), git_commit_time(head));
    cleanup_free char *signature =
        xasprintf("Glovebox <glovebox@example.com> %lld +0000", (long long)LARGER(time, 0));
    cleanup_free char *text =
        xasprintf("tree %s\nparent %s\nparent %s\nauthor %s\ncommitter %s\n\nMerge the change\n",
                  oid_text(&tree).hex, oid_text(git_commit_id(target)).hex,
                  oid_text(git_commit_id(head)).hex, signature, signature);
    return git_odb_write(out, session->objects, text, strlen(text), GIT_OBJECT_COMMIT);
}

/* Adds an object if it is new, and then the new objects of a tree. */
static int add_new(git_packbuilder *pack, const struct session *session, git_odb_backend *memory,
                   const git_oid *oid, git_object_t type)
{
    if (!memory->exists(memory, oid))
        return 0;
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (type == GIT_OBJECT_TREE && git_tree_lookup(&tree, session->git, oid) < 0)
        return -1;
    for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        if (add_new(pack, session, memory, git_tree_entry_id(entry), git_tree_entry_type(entry)) <
            0)
            return -1;
    }
    return git_packbuilder_insert(pack, oid, NULL);
}

static int write_pack(const struct session *session, git_odb_backend *memory, const git_oid *merge)
{
    CLEANUP(git_packbuilder_free_at) git_packbuilder *pack = NULL;
    CLEANUP(git_commit_free_at) git_commit *commit = NULL;
    if (git_packbuilder_new(&pack, session->git) < 0 ||
        git_commit_lookup(&commit, session->git, merge) < 0 ||
        git_packbuilder_insert(pack, merge, NULL) < 0 ||
        add_new(pack, session, memory, git_commit_tree_id(commit), GIT_OBJECT_TREE) < 0)
        return -1;
    return git_packbuilder_write(pack, NULL, 0, NULL, NULL);
}

static int take_commit(git_commit **out, const struct session *session, struct message *request)
{
    git_oid oid = take_oid(request);
    return git_commit_lookup(out, session->git, &oid);
}

int serve_merge(struct session *session, struct message *request, struct error *err)
{
    CLEANUP(git_commit_free_at) git_commit *target = NULL;
    CLEANUP(git_commit_free_at) git_commit *head = NULL;
    CLEANUP(git_commit_free_at) git_commit *merge_base = NULL;
    if (take_commit(&target, session, request) < 0 || take_commit(&head, session, request) < 0 ||
        take_commit(&merge_base, session, request) < 0)
        return library_error(err, "read a commit");
    git_odb_backend *memory = NULL;
    if (git_mempack_new(&memory) < 0 ||
        git_odb_add_backend(session->objects, memory, ABOVE_FILES_PRIORITY) < 0)
        return library_error(err, "keep objects in memory");
    keep_file_times(session->objects);
    /* Otherwise every file of the tree is looked up. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    CLEANUP(git_index_free_at) git_index *index = NULL;
    git_oid merge;
    int status = merge_to_index(&index, session, target, head, merge_base);
    if (status == 0)
        status = write_commit(&merge, session, index, target, head);
    if (status == 0)
        status = write_pack(session, memory, &merge);
    if (status < 0 && status != GIT_EMERGECONFLICT)
        return library_error(err, "merge");
    cleanup_buf struct buf fields = fields_new();
    put_text(&fields, status == 0 ? oid_text(&merge).hex : NULL);
    reply_send(REPLY_ITEM, &fields);
    return 0;
}
