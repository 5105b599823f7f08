/* Walks a tree and, if the drive is stacked, the tree of the drive underneath (`lower`) with it. An
 * entry that is the same in both is skipped, and one that only `lower` has is sent as deleted.
 * Git's index is updated along the way, starting from the lower drive's. */
#include "runner/git/jailed/work_tree.h"

#include "base/io.h"
#include "runner/git/jailed/lfs_pointer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define INDEX_MAX (512 * MIB)

static const char guest_git_config[] =
    "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n"
    "\tquotepath = false\n\tcheckstat = minimal\n\ttrustctime = false\n"
    "[gc]\n\tauto = 0\n"
    "[user]\n\tname = Glovebox\n\temail = glovebox@example.com\n";

struct walk {
    const struct work_tree *work_tree;
    struct object_writer *writer;
    git_index *index;
};

static const char *within_top(const struct walk *walk, const char *path)
{
    return path + strlen(walk->work_tree->top) + 1;
}

/* With the size and time that the guest will see, git there need not read every file to know that
 * it is unchanged. libgit2 refuses names that Windows would mistake; those show as untracked. */
static void add_to_index(const struct walk *walk, const git_tree_entry *entry, const char *path,
                         size_t length)
{
    git_index_add(walk->index, &(git_index_entry){.path = within_top(walk, path),
                                                  .id = *git_tree_entry_id(entry),
                                                  .mode = git_tree_entry_filemode(entry),
                                                  .file_size = (uint32_t)length,
                                                  .mtime.seconds = walk->work_tree->extras->mtime});
}

static void remove_from_index(const struct walk *walk, const git_tree_entry *entry,
                              const char *path)
{
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
        git_index_remove_directory(walk->index, within_top(walk, path), 0);
    else
        git_index_remove(walk->index, within_top(walk, path), 0);
}

/* A descriptor of the content that a pointer stands for, or -1. */
static int open_lfs_content(struct lfs_pointer *pointer, const struct walk *walk,
                            const char *content, size_t length)
{
    const char *folder = walk->work_tree->extras->lfs_folder;
    if (!folder || !lfs_pointer_parse(pointer, content, length))
        return -1;
    cleanup_free char *path = lfs_content_path(folder, pointer);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int send_from(int fd, size_t length, struct error *err)
{
    for (size_t size; length > 0; length -= size) {
        char piece[DATA_PIECE_MAX];
        size = SMALLER(length, sizeof piece);
        if (fd_read_exact(fd, piece, size, deadline_in(MINUTE_MS), err) < 0)
            return -1;
        reply_data(piece, size);
    }
    return 0;
}

static int send_file(const struct walk *walk, const git_tree_entry *entry, const char *path,
                     struct error *err)
{
    CLEANUP(git_odb_object_free_at) git_odb_object *object = NULL;
    if (objects_copy(&object, walk->writer, git_tree_entry_id(entry), err) < 0)
        return error_wrap(err, "%s", path);
    const char *content = git_odb_object_data(object);
    size_t length = git_odb_object_size(object);
    git_filemode_t mode = git_tree_entry_filemode(entry);
    enum drive_entry_kind kind =
        mode == GIT_FILEMODE_BLOB_EXECUTABLE ? DRIVE_EXECUTABLE : DRIVE_FILE;
    /* A target that no file system can hold stays a plain file, as with core.symlinks off. */
    if (mode == GIT_FILEMODE_LINK && length > 0 && length < PATH_MAX && !memchr(content, 0, length))
        kind = DRIVE_SYMLINK;

    struct lfs_pointer pointer;
    cleanup_fd int lfs_fd =
        kind == DRIVE_SYMLINK ? -1 : open_lfs_content(&pointer, walk, content, length);
    add_to_index(walk, entry, path, lfs_fd < 0 ? length : pointer.size);
    if (lfs_fd < 0)
        return objects_add_entry(walk->writer, kind, path, content, length, err);
    if (objects_start_entry(walk->writer, kind, path, pointer.size, err) < 0)
        return -1;
    return send_from(lfs_fd, pointer.size, err);
}

/* A repository of its own with one commit, so that `git submodule update` finds nothing to do. */
static int send_submodule(const struct walk *walk, const git_oid *commit, const char *path,
                          struct error *err)
{
    const struct session *session = walk->writer->session;
    cleanup_free char *objects = xasprintf("%s/.git/objects", path);
    cleanup_free char *index_path = xasprintf("%s-inner", walk->work_tree->index_path);
    cleanup_free char *head = xasprintf("%s\n", oid_text(commit).hex);
    cleanup_object_writer struct object_writer writer = {0};
    objects_begin(&writer, session, objects);
    writer.bytes_left = walk->writer->bytes_left;
    struct work_tree inner = {&writer, path, index_path, NULL, walk->work_tree->extras};
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (session_tree(&tree, session, *commit, err) < 0 || work_tree_send(&inner, tree, err) < 0 ||
        work_tree_send_git_folder(&inner, err) < 0 || objects_add(&writer, commit, err) < 0 ||
        work_tree_send_git_file(&inner, "HEAD", head, err) < 0 ||
        work_tree_send_git_file(&inner, "shallow", head, err) < 0)
        return -1;
    walk->writer->bytes_left = writer.bytes_left;
    return 0;
}

static bool is_fetched(const struct walk *walk, const git_tree_entry *entry, const char *path)
{
    list_each (submodule, &walk->work_tree->extras->submodules)
        if (strcmp(submodule->path, path) == 0)
            return git_oid_equal(&submodule->commit, git_tree_entry_id(entry));
    return false;
}

/* NULL unless the entry is a folder. */
static int load_folder(git_tree **out, const struct walk *walk, const git_tree_entry *entry,
                       struct error *err)
{
    if (entry && git_tree_entry_type(entry) == GIT_OBJECT_TREE &&
        git_tree_lookup(out, walk->writer->session->git, git_tree_entry_id(entry)) < 0)
        return library_error(err, "read the folder %s", git_tree_entry_name(entry));
    return 0;
}

static int send_folder(const struct walk *walk, const git_tree *tree, const git_tree *lower,
                       const char *path, struct error *err);

/* `lower` is NULL, or the entry of this name in the drive underneath. */
static int send_entry(const struct walk *walk, const git_tree_entry *entry,
                      const git_tree_entry *lower, const char *folder, struct error *err)
{
    if (lower && git_oid_equal(git_tree_entry_id(entry), git_tree_entry_id(lower)) &&
        git_tree_entry_filemode(entry) == git_tree_entry_filemode(lower))
        return 0;
    cleanup_free char *path = xasprintf("%s/%s", folder, git_tree_entry_name(entry));
    git_object_t type = git_tree_entry_type(entry);
    if (lower && git_tree_entry_type(lower) != type)
        remove_from_index(walk, lower, path);
    if (type == GIT_OBJECT_BLOB)
        return send_file(walk, entry, path, err);

    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    CLEANUP(git_tree_free_at) git_tree *lower_tree = NULL;
    if (load_folder(&tree, walk, entry, err) < 0 || load_folder(&lower_tree, walk, lower, err) < 0)
        return -1;
    if (tree)
        return send_folder(walk, tree, lower_tree, path, err);
    add_to_index(walk, entry, path, 0);
    return is_fetched(walk, entry, path) ? send_submodule(walk, git_tree_entry_id(entry), path, err)
                                         : send_folder(walk, NULL, lower_tree, path, err);
}

/* `tree` is NULL for an empty folder. */
static int send_folder(const struct walk *walk, const git_tree *tree, const git_tree *lower,
                       const char *path, struct error *err)
{
    if (objects_add_entry(walk->writer, DRIVE_FOLDER, path, NULL, 0, err) < 0)
        return -1;
    for (size_t i = 0; lower && i < git_tree_entrycount(lower); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(lower, i);
        if (tree && git_tree_entry_byname(tree, git_tree_entry_name(entry)))
            continue;
        cleanup_free char *gone = xasprintf("%s/%s", path, git_tree_entry_name(entry));
        remove_from_index(walk, entry, gone);
        if (objects_add_entry(walk->writer, DRIVE_DELETED, gone, NULL, 0, err) < 0)
            return -1;
    }
    for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        if (send_entry(walk, entry, lower ? git_tree_entry_byname(lower, name) : NULL, path, err) <
            0)
            return -1;
    }
    return tree ? objects_add(walk->writer, git_tree_id(tree), err) : 0;
}

int work_tree_send(const struct work_tree *work_tree, const git_tree *tree, struct error *err)
{
    CLEANUP(git_index_free_at) git_index *index = NULL;
    if (git_index_open(&index, work_tree->index_path) < 0)
        return library_error(err, "start the index");
    struct walk walk = {work_tree, work_tree->writer, index};
    if (send_folder(&walk, tree, work_tree->lower, work_tree->top, err) < 0)
        return -1;
    return git_index_write(index) < 0 ? library_error(err, "write the index") : 0;
}

int work_tree_send_git_file(const struct work_tree *work_tree, const char *name, const char *text,
                            struct error *err)
{
    cleanup_free char *path = xasprintf("%s/.git/%s", work_tree->top, name);
    return objects_add_entry(work_tree->writer, DRIVE_FILE, path, text, strlen(text), err);
}

int work_tree_send_git_folder(const struct work_tree *work_tree, struct error *err)
{
    cleanup_buf struct buf index = {.max = INDEX_MAX};
    cleanup_free char *index_path = xasprintf("%s/.git/index", work_tree->top);
    cleanup_free char *refs_path = xasprintf("%s/.git/refs", work_tree->top);
    if (file_read(&index, work_tree->index_path, err) < 0)
        return -1;
    unlink(work_tree->index_path);
    if (objects_add_entry(work_tree->writer, DRIVE_NEWER_FILE, index_path, index.data, index.length,
                          err) < 0 ||
        objects_add_entry(work_tree->writer, DRIVE_FOLDER, refs_path, NULL, 0, err) < 0)
        return -1;
    return work_tree_send_git_file(work_tree, "config", guest_git_config, err);
}
