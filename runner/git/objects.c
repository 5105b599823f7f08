#include "runner/git/objects.h"

#include "base/task.h"
#include "runner/git/tree_check.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* What an entry costs beside its content, so that empty files count against the limit too. */
enum { ENTRY_OVERHEAD = 256 };

void objects_begin(struct object_writer *writer, const struct repository *repository,
                   struct drive *drive, const char *folder)
{
    *writer = (struct object_writer){.repository = repository,
                                     .drive = drive,
                                     .folder = folder,
                                     .bytes_left = CHECKOUT_BYTES_MAX};
    /* The drive compresses, and far faster. A failure here shows as one in deflate(). */
    deflateInit2(&writer->deflater, Z_NO_COMPRESSION, Z_DEFLATED, MAX_WBITS, 1, Z_DEFAULT_STRATEGY);
}

void objects_end(struct object_writer *writer)
{
    deflateEnd(&writer->deflater);
    oid_map_free(&writer->written);
}

bool objects_have(const struct object_writer *writer, const git_oid *oid)
{
    return oid_map_get(&writer->written, oid) != 0;
}

static int add_entry(struct object_writer *writer, enum drive_entry_kind kind, const char *path,
                     const void *content, size_t length, struct error *err)
{
    if (length + ENTRY_OVERHEAD > writer->bytes_left)
        return error_set(err, EFBIG, "the checkout passes %zu MiB", CHECKOUT_BYTES_MAX / MIB);
    writer->bytes_left -= length + ENTRY_OVERHEAD;
    return cancel_check(err) < 0 ? -1 : drive_add(writer->drive, kind, path, content, length, err);
}

int objects_add(struct object_writer *writer, const git_oid *oid, git_object_t type,
                const void *content, size_t length, struct error *err)
{
    if (objects_have(writer, oid))
        return 0;
    char header[32];
    int header_length =
        snprintf(header, sizeof header, "%s %zu", git_object_type2string(type), length);
    z_stream *stream = &writer->deflater;
    deflateReset(stream);
    size_t room = deflateBound(stream, length + sizeof header) + 64;
    cleanup_free unsigned char *loose = xmalloc(room);
    stream->next_out = loose;
    stream->avail_out = (uInt)room;
    stream->next_in = (const unsigned char *)header;
    stream->avail_in = (uInt)header_length + 1;
    deflate(stream, Z_NO_FLUSH);
    stream->next_in = content;
    stream->avail_in = (uInt)length;
    if (deflate(stream, Z_FINISH) != Z_STREAM_END)
        return error_set(err, 0, "zlib failed on an object");

    struct object_id name = oid_text(oid);
    cleanup_free char *path = xasprintf("%s/%.2s/%s", writer->folder, name.hex, name.hex + 2);
    if (add_entry(writer, DRIVE_FILE, path, loose, stream->total_out, err) < 0)
        return -1;
    oid_map_add(&writer->written, oid, 1);
    return 0;
}

/* Adds the object, and gives it to the caller. */
static int copy_object(git_odb_object **out, struct object_writer *writer, const git_oid *oid,
                       struct error *err)
{
    git_odb *objects = writer->repository->objects;
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    if (git_odb_read_header(&size, &type, objects, oid) == 0 && size > CHECKOUT_FILE_MAX)
        return error_set(err, EFBIG, "a file passes %zu MiB", CHECKOUT_FILE_MAX / MIB);
    if (git_odb_read(out, objects, oid) < 0)
        return library_error(err, "read an object (a partial clone must fetch its files first)");
    return objects_add(writer, oid, type, git_odb_object_data(*out), git_odb_object_size(*out),
                       err);
}

static int add_by_id(struct object_writer *writer, const git_oid *oid, struct error *err)
{
    CLEANUP(git_odb_object_free_at) git_odb_object *object = NULL;
    return objects_have(writer, oid) ? 0 : copy_object(&object, writer, oid, err);
}

static int add_tree(struct object_writer *writer, const git_oid *oid, int depth, struct error *err)
{
    if (objects_have(writer, oid))
        return 0;
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (depth > TREE_DEPTH_MAX || git_tree_lookup(&tree, writer->repository->git, oid) < 0)
        return error_set(err, 0, "the tree %s is missing or too deep", oid_text(oid).hex);
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        git_object_t type = git_tree_entry_type(entry);
        const git_oid *child = git_tree_entry_id(entry);
        if ((type == GIT_OBJECT_TREE && add_tree(writer, child, depth + 1, err) < 0) ||
            (type == GIT_OBJECT_BLOB && add_by_id(writer, child, err) < 0))
            return -1;
    }
    return add_by_id(writer, oid, err);
}

int objects_add_commit(struct object_writer *writer, const git_commit *commit, struct error *err)
{
    if (add_tree(writer, git_commit_tree_id(commit), 0, err) < 0)
        return -1;
    return add_by_id(writer, git_commit_id(commit), err);
}

/* With the size and time that the guest will see, git there need not read every file to know that
 * it is unchanged. libgit2 refuses names that Windows would mistake; those show as untracked. */
static void add_to_index(struct object_writer *writer, const git_tree_entry *entry,
                         const char *path, size_t length)
{
    git_index_add(writer->index, &(git_index_entry){.path = strchr(path, '/') + 1,
                                                    .id = *git_tree_entry_id(entry),
                                                    .mode = git_tree_entry_filemode(entry),
                                                    .file_size = (uint32_t)length,
                                                    .mtime.seconds = DRIVE_MTIME});
}

static int check_out_file(struct object_writer *writer, const git_tree_entry *entry,
                          const char *path, struct error *err)
{
    CLEANUP(git_odb_object_free_at) git_odb_object *object = NULL;
    if (copy_object(&object, writer, git_tree_entry_id(entry), err) < 0)
        return error_wrap(err, "%s", path);
    const char *content = git_odb_object_data(object);
    size_t length = git_odb_object_size(object);
    git_filemode_t mode = git_tree_entry_filemode(entry);
    enum drive_entry_kind kind =
        mode == GIT_FILEMODE_BLOB_EXECUTABLE ? DRIVE_EXECUTABLE : DRIVE_FILE;
    /* A target that no file system can hold stays a plain file, as with core.symlinks off. */
    if (mode == GIT_FILEMODE_LINK && length > 0 && length < PATH_MAX && !memchr(content, 0, length))
        kind = DRIVE_SYMLINK;
    add_to_index(writer, entry, path, length);
    return add_entry(writer, kind, path, content, length, err);
}

static int check_out_entry(struct object_writer *writer, const git_tree_entry *entry,
                           const char *folder, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/%s", folder, git_tree_entry_name(entry));
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
        return check_out_file(writer, entry, path, err);
    if (git_tree_entry_type(entry) != GIT_OBJECT_TREE) {
        add_to_index(writer, entry, path, 0);
        return add_entry(writer, DRIVE_FOLDER, path, NULL, 0, err);
    }
    CLEANUP(git_tree_free_at) git_tree *tree = NULL;
    if (git_tree_lookup(&tree, writer->repository->git, git_tree_entry_id(entry)) < 0)
        return library_error(err, "read %s", path);
    return objects_check_out(writer, tree, path, err);
}

int objects_check_out(struct object_writer *writer, const git_tree *tree, const char *path,
                      struct error *err)
{
    if (add_entry(writer, DRIVE_FOLDER, path, NULL, 0, err) < 0)
        return -1;
    for (size_t i = 0; i < git_tree_entrycount(tree); i++)
        if (check_out_entry(writer, git_tree_entry_byindex(tree, i), path, err) < 0)
            return -1;
    return add_by_id(writer, git_tree_id(tree), err);
}
