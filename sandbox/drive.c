#include "base/io.h"
#include "base/task.h"
#include "sandbox/image/pack.h"
#include "sandbox/inspect.h"
#include "sandbox/wire/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FOLDER_ENTRIES_IN_PART = 2048, DEPTH_COUNTED = 64 };

struct drive {
    struct sandbox *sandbox;
    char *path;
    struct packer *packer; /* until it is finished */
    struct archive_entry *entry;
    int fd;
    int lower_fd;
    bool finished;
    int64_t mtime;
    unsigned part;
    char *previous;                  /* the last path in this part */
    unsigned entries[DEPTH_COUNTED]; /* in each folder on the way to it */
};

/* The owner is set while packing, because a chown in the guest would copy every file. */
int drive_owner(const struct drive *drive)
{
    return sandbox_options(drive->sandbox)->user == BOX_USER_RUNNER ? WIRE_RUNNER_ID : 0;
}

int drive_begin(struct drive **out, struct sandbox *sandbox, struct error *err)
{
    static atomic_uint count;
    CLEANUP(drive_close_at) struct drive *drive = xmalloc(sizeof *drive);
    *drive = (struct drive){.path = xasprintf("%s/drive-%u", sandbox_workdir(sandbox)->path,
                                              atomic_fetch_add(&count, 1)),
                            .entry = archive_entry_new(),
                            .sandbox = sandbox,
                            .mtime = DRIVE_MTIME,
                            .fd = -1,
                            .lower_fd = -1};
    if (!drive->entry)
        return error_set(err, ENOMEM, "pack");
    if (packer_begin(&drive->packer, drive->path, drive_owner(drive), err) < 0)
        return -1;
    drive->fd = open(drive->path, O_RDONLY | O_CLOEXEC);
    if (drive->fd < 0)
        return error_set(err, errno, "open %s", drive->path);
    *out = TAKE(drive);
    return 0;
}

int drive_begin_like(struct drive **out, const struct drive *like, struct error *err)
{
    return drive_begin(out, like->sandbox, err);
}

void drive_set_mtime(struct drive *drive, int64_t seconds)
{
    drive->mtime = seconds;
}

int64_t drive_mtime(const struct drive *drive)
{
    return drive->mtime;
}

static int check_path(const char *path, struct error *err)
{
    if (strlen(path) >= PATH_MAX)
        return error_set(err, ENAMETOOLONG, "%.200s", path);
    for (const char *name = path;; name++) {
        size_t length = strcspn(name, "/");
        if (length > NAME_MAX)
            return error_set(err, ENAMETOOLONG, "%s", path);
        if (length <= 2 && strspn(name, ".") >= length)
            return error_set(err, 0, "\"%s\" is not a plain relative path", path);
        name += length;
        if (!*name)
            return 0;
    }
}

/* mksquashfs takes time quadratic in a folder's entries (half a minute for 50,000), so a wide
 * folder is spread over parts. The count assumes a walk of a tree; any order gives the same files.
 */
static unsigned choose_part(struct drive *drive, const char *path)
{
    size_t depth = 0;
    for (size_t i = 0; drive->previous && path[i] && path[i] == drive->previous[i]; i++)
        depth += path[i] == '/' && depth + 1 < DEPTH_COUNTED;
    replace_text(&drive->previous, xstrdup(path));
    if (++drive->entries[depth] > FOLDER_ENTRIES_IN_PART &&
        drive->part + 1 < WIRE_DRIVE_PARTS_MAX) {
        drive->part++;
        memset(drive->entries, 0, sizeof drive->entries);
    }
    for (size_t deeper = depth + 1; deeper < DEPTH_COUNTED; deeper++)
        drive->entries[deeper] = 0;
    return drive->part;
}

static struct archive_entry *describe(struct drive *drive, const char *path, mode_t mode)
{
    struct archive_entry *entry = archive_entry_clear(drive->entry);
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_mtime(entry, drive->mtime, 0);
    return entry;
}

int drive_add(struct drive *drive, enum drive_entry_kind kind, const char *path,
              const void *content, size_t length, struct error *err)
{
    static const mode_t modes[] = {[DRIVE_FOLDER] = AE_IFDIR | 0755,
                                   [DRIVE_FILE] = AE_IFREG | 0644,
                                   [DRIVE_NEWER_FILE] = AE_IFREG | 0644,
                                   [DRIVE_EXECUTABLE] = AE_IFREG | 0755,
                                   [DRIVE_SYMLINK] = AE_IFLNK | 0777,
                                   /* overlayfs takes the device 0:0 for a deleted file. */
                                   [DRIVE_DELETED] = AE_IFCHR};
    if (cancel_check(err) < 0 || check_path(path, err) < 0)
        return -1;
    /* As git does where it cannot make a link: a file that holds the target. */
    if (kind == DRIVE_SYMLINK && (!length || length >= PATH_MAX || memchr(content, 0, length)))
        kind = DRIVE_FILE;
    size_t size = S_ISREG(modes[kind]) ? length : 0;

    cleanup_free char *in_part = xasprintf("%u/%s", choose_part(drive, path), path);
    struct archive_entry *entry = describe(drive, in_part, modes[kind]);
    if (kind == DRIVE_NEWER_FILE)
        archive_entry_set_mtime(entry, drive->mtime + 2, 0);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (kind == DRIVE_SYMLINK) {
        cleanup_free char *target = xstrndup(content, length);
        archive_entry_copy_symlink(entry, target);
    }
    if (packer_add(drive->packer, entry, err) < 0)
        return -1;
    return content ? drive_write(drive, content, size, err) : 0;
}

int drive_write(struct drive *drive, const void *bytes, size_t length, struct error *err)
{
    return packer_write(drive->packer, bytes, length, err);
}

int drive_stack(struct drive *drive, const char *lower_path, struct error *err)
{
    drive->lower_fd = open(lower_path, O_RDONLY | O_CLOEXEC);
    if (drive->lower_fd < 0)
        return error_set(err, errno, "open %s", lower_path);
    return packer_add(drive->packer, describe(drive, WIRE_STACKED_FOLDER, AE_IFDIR | 0755), err);
}

int drive_save(const struct drive *drive, const char *path, struct error *err)
{
    return link(drive->path, path) < 0 ? error_set(err, errno, "link to %s", path) : 0;
}

int drive_finish(struct drive *drive, struct error *err)
{
    CLEANUP(packer_close_at) struct packer *packer = TAKE(drive->packer);
    if (!drive->previous && packer_add(packer, describe(drive, "0", AE_IFDIR | 0755), err) < 0)
        return -1;
    drive->finished = packer_finish(packer, err) == 0;
    return drive->finished ? 0 : -1;
}

const char *drive_path(const struct drive *drive)
{
    return drive->path;
}

int drive_fd(const struct drive *drive)
{
    return drive->fd;
}

int drive_lower_fd(const struct drive *drive)
{
    return drive->lower_fd;
}

bool drive_is_finished(const struct drive *drive)
{
    return drive->finished;
}

void drive_close(struct drive *drive)
{
    packer_close_at(&drive->packer);
    archive_entry_free(drive->entry);
    fd_close(&drive->fd);
    fd_close(&drive->lower_fd);
    unlink(drive->path);
    free(drive->path);
    free(drive->previous);
    free(drive);
}
