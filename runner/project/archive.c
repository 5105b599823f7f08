#include "runner/project/archive.h"

#include "base/io.h"
#include "base/json.h"
#include "base/log.h"
#include "base/task.h"
#include "base/text.h"
#include "base/workdir.h"
#include "runner/common/pattern.h"
#include "runner/project/portable.h"
#include "runner/project/shelf.h"
#include "sandbox/image/archives.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LIMIT_VARIABLE "GLOVEBOX_ARCHIVE_MIB"
#define BLOCK_BYTES MIB
/* All that a file in an archive may be called, below the folder for its architecture. */
#define MEMBER                                                                                     \
    "^(?:baseline/[0-9a-f]{64}/value\\.json|layers/[0-9a-f]{64}/(?:disk|record\\.json)|"           \
    "images/(?:[0-9a-f]{64}\\.blob|\\w[\\w.-]{0,99}\\.json))\\z"

enum { MEMBERS_MAX = 10000 };

/* In the order in which they get room, as each is of no use without the one before. */
enum kind { KIND_VALUES, KIND_IMAGES, KIND_LAYERS, KIND_COUNT };

static const struct {
    const char *folder;
    const char *dated_by; /* what follows an entry's path for the file that is as old as it */
} kinds[] = {[KIND_VALUES] = {"baseline", "/value.json"},
             [KIND_IMAGES] = {"images", ""},
             [KIND_LAYERS] = {"layers", "/disk"}};

/* An image and its layers are of no use on another architecture. */
static char *top_folder(void)
{
    struct utsname host = {0};
    uname(&host);
    return xasprintf("%s/", host.machine);
}

static int fail(struct archive *archive, struct error *err)
{
    return error_set(err, 0, "%s", text_or(archive_error_string(archive), "it is damaged"));
}

/* The writer wants a hole's zeros too, but only counts them. */
static int write_hole(struct archive *tar, int64_t length, struct error *err)
{
    static char zeros[BLOCK_BYTES];
    for (; length > 0; length -= (int64_t)sizeof zeros)
        if (archive_write_data(tar, zeros, (size_t)SMALLER(length, (int64_t)sizeof zeros)) < 0)
            return fail(tar, err);
    return 0;
}

static int write_content(struct archive *tar, struct archive *disk, int64_t size, struct error *err)
{
    for (int64_t written = 0;;) {
        const void *bytes = NULL;
        size_t length = 0;
        la_int64_t offset = 0;
        int status = archive_read_data_block(disk, &bytes, &length, &offset);
        if (status == ARCHIVE_EOF)
            return write_hole(tar, size - written, err);
        if (status != ARCHIVE_OK)
            return fail(disk, err);
        if (cancel_check(err) < 0 || write_hole(tar, offset - written, err) < 0)
            return -1;
        if (archive_write_data(tar, bytes, length) < 0)
            return fail(tar, err);
        written = offset + (int64_t)length;
    }
}

static int write_file(struct archive *tar, const char *cache, const char *name, time_t built,
                      struct error *err)
{
    cleanup_free char *path = xasprintf("%s/%s", cache, name);
    cleanup_free char *top = top_folder();
    cleanup_free char *member = xasprintf("%s%s", top, name);
    CLEANUP(archive_free_at) struct archive *disk = archive_read_disk_new();
    struct archive_entry *entry = NULL;
    archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL |
                                             ARCHIVE_READDISK_NO_FFLAGS);
    if (archive_read_disk_open(disk, path) != ARCHIVE_OK ||
        archive_read_next_header(disk, &entry) != ARCHIVE_OK)
        return fail(disk, err);
    archive_entry_copy_pathname(entry, member);
    archive_entry_set_mtime(entry, built, 0);
    if (archive_write_header(tar, entry) != ARCHIVE_OK)
        return fail(tar, err);
    return write_content(tar, disk, archive_entry_size(entry), err);
}

static bool has_secret(const json_t *value)
{
    cleanup_json json_t *hidden = json_hide_secrets(json_deep_copy(value));
    return !json_equal(value, hidden);
}

/* The first of an entry's files is as old as the entry. A record is rewritten when it is used. */
static void list_files(struct strings *out, const char *cache, enum kind kind, const char *entry)
{
    cleanup_free char *dated = xasprintf("%s%s", entry, kinds[kind].dated_by);
    cleanup_free char *path = xasprintf("%s/%s", cache, dated);
    cleanup_json json_t *json = NULL;
    struct error ignored;
    if (kind != KIND_LAYERS &&
        (json_read_file(&json, path, SHELF_VALUE_MAX, &ignored) < 0 || has_secret(json)))
        return;
    if (kind == KIND_IMAGES)
        *list_add(out) = xasprintf("images/%s.blob", text_or(json_text_at(json, "id"), ""));
    strings_add(out, dated);
    if (kind == KIND_LAYERS)
        *list_add(out) = xasprintf("%s/record.json", entry);
}

/* An entry that has been pruned since its use is passed over. */
static int write_entry(struct archive *tar, uint64_t *room, const char *cache, enum kind kind,
                       const char *entry, struct error *err)
{
    cleanup_strings struct strings files = {0};
    list_files(&files, cache, kind, entry);
    uint64_t bytes = 0;
    time_t built = 0;
    list_each (name, &files) {
        cleanup_free char *path = xasprintf("%s/%s", cache, *name);
        struct stat st;
        if (stat(path, &st) < 0)
            return 0;
        bytes += (uint64_t)st.st_blocks * S_BLKSIZE;
        built = built ? built : st.st_mtime;
    }
    if (bytes > *room) {
        log_warning("%.24s (%ju MiB) is left out of the saved baseline, so reviews build it; free "
                    "some disk space, or raise " LIMIT_VARIABLE,
                    entry, (uintmax_t)(bytes / MIB));
        return 0;
    }
    *room -= bytes;
    list_each (name, &files)
        if (write_file(tar, cache, *name, built, err) < 0)
            return error_wrap(err, "%s", *name);
    return 0;
}

static int find_limit(uint64_t *bytes, struct error *err)
{
    const char *chosen = text_from_environment(LIMIT_VARIABLE);
    int64_t mib = ARCHIVE_DEFAULT_MIB;
    if (chosen && !text_to_integer(&mib, chosen, 0, INT32_MAX))
        return error_set(err, 0, LIMIT_VARIABLE " must be a whole number of MiB");
    *bytes = (uint64_t)mib * MIB;
    return 0;
}

int baseline_begin(const char *path, struct error *err)
{
    struct stat st;
    cleanup_free char *copy = xstrdup(path);
    if (!*path || (stat(path, &st) == 0 && !S_ISREG(st.st_mode)) ||
        access(dirname(copy), W_OK | X_OK) < 0)
        return error_set(err, 0, "--save %s must name a file in a folder that can be written to",
                         path);
    portable_start();
    return find_limit(&(uint64_t){0}, err);
}

static int write_archive(const char *path, struct error *err)
{
    uint64_t limit = 0;
    cleanup_free char *cache = NULL;
    if (find_limit(&limit, err) < 0 || cache_folder(&cache, ".", err) < 0)
        return -1;
    CLEANUP(archive_free_at) struct archive *tar = archive_write_new();
    if (archive_write_set_format_pax(tar) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(tar, 64 * KIB) != ARCHIVE_OK ||
        archive_write_open_filename(tar, path) != ARCHIVE_OK)
        return fail(tar, err);
    /* actions/cache then writes a compressed copy. */
    uint64_t room = SMALLER(limit, cache_free_bytes(path) / 2);
    cleanup_strings struct strings entries = {0};
    portable_list(&entries);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        list_each (entry, &entries)
            if (text_starts_with(*entry, kinds[kind].folder) &&
                write_entry(tar, &room, cache, kind, *entry, err) < 0)
                return -1;
    if (archive_write_close(tar) != ARCHIVE_OK)
        return fail(tar, err);
    log_info("saved the baseline: %ju MiB", (uintmax_t)archive_filter_bytes(tar, -1) / MIB);
    return 0;
}

int baseline_save(const char *path, struct error *err)
{
    cleanup_free char *draft = xasprintf("%s.partial", path);
    int result = write_archive(draft, err);
    if (result == 0 && rename(draft, path) < 0)
        result = error_set(err, errno, "rename %s", draft);
    unlink(draft);
    return result < 0 ? error_wrap(err, "save the baseline in %s", path) : 0;
}

static int extract_file(struct archive *tar, struct archive_entry *entry, const char *path,
                        struct error *err)
{
    folder_make_parents(path);
    /* A jailed VMM may be another user; the cache's folder keeps everyone else out. */
    cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || fchmod(fd, 0644) < 0)
        return error_set(err, errno, "create %s", path);
    if (archive_read_data_into_fd(tar, fd) != ARCHIVE_OK)
        return fail(tar, err);
    struct timespec built = {.tv_sec = SMALLER(archive_entry_mtime(entry), time(NULL))};
    if (ftruncate(fd, archive_entry_size(entry)) < 0 ||
        futimens(fd, (const struct timespec[2]){built, built}) < 0)
        return error_set(err, errno, "write %s", path);
    return 0;
}

/* No compression is accepted, so this writes no more than the archive's own size. A name that is
 * not known may be a later version's. */
static int extract(const char *path, const char *folder, int64_t since, struct error *err)
{
    cleanup_free char *top = top_folder();
    CLEANUP(archive_free_at) struct archive *tar = archive_read_new();
    if (archive_read_support_format_tar(tar) != ARCHIVE_OK ||
        archive_read_open_filename(tar, path, BLOCK_BYTES) != ARCHIVE_OK)
        return fail(tar, err);
    for (int count = 0; count <= MEMBERS_MAX; count++) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(tar, &entry);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF ? 0 : fail(tar, err);
        const char *member = text_or(archive_entry_pathname(entry), "");
        const char *name = text_starts_with(member, top) ? member + strlen(top) : "";
        if (!pattern_occurs(MEMBER, name) || archive_entry_filetype(entry) != AE_IFREG ||
            (archive_entry_mtime(entry) < since &&
             !text_starts_with(name, kinds[KIND_VALUES].folder)))
            continue;
        cleanup_free char *file = xasprintf("%s/%s", folder, name);
        if (cancel_check(err) < 0 || extract_file(tar, entry, file, err) < 0)
            return -1;
    }
    return error_set(err, 0, "it has more than %d files", MEMBERS_MAX);
}

/* 0 if there is no such entry. */
static time_t time_of(const char *entry, enum kind kind)
{
    cleanup_free char *path = xasprintf("%s%s", entry, kinds[kind].dated_by);
    struct stat st;
    return stat(path, &st) < 0 ? 0 : st.st_mtime;
}

static int move_newer(size_t *count, const char *extracted, enum kind kind, struct error *err)
{
    cleanup_free char *source = xasprintf("%s/%s", extracted, kinds[kind].folder);
    cleanup_free char *folder = NULL;
    cleanup_strings struct strings names = {0};
    if (folder_make(source, err) < 0 || cache_list(&names, source, err) < 0 ||
        cache_folder(&folder, kinds[kind].folder, err) < 0)
        return -1;
    list_each (name, &names) {
        cleanup_free char *from = xasprintf("%s/%s", source, *name);
        cleanup_free char *to = xasprintf("%s/%s", folder, *name);
        if (time_of(from, kind) <= time_of(to, kind))
            continue;
        if (folder_remove(to, err) < 0)
            return -1;
        if (rename(from, to) < 0)
            return error_set(err, errno, "rename to %s", to);
        ++*count;
    }
    return 0;
}

int baseline_restore(const char *path, int64_t since, struct error *err)
{
    cleanup_workdir struct workdir workdir = {0};
    if (workdir_open(&workdir, err) < 0 || extract(path, workdir.path, since, err) < 0)
        return error_wrap(err, "restore the baseline from %s", path);
    size_t count = 0;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (move_newer(&count, workdir.path, kind, err) < 0)
            return -1;
    log_info("restored %zu of the baseline's entries", count);
    return 0;
}
