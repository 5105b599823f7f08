#include "sandbox/oci/archive.h"

#include "base/io.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/image/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define BLOBS "blobs/sha256/"
#define UNWRAPPED_MAX ((int64_t)32 * 1024 * (int64_t)MIB)

enum { FILES_MAX = 65536 };

static bool open_tar(struct archive **out, const char *path)
{
    *out = archive_read_new();
    archive_read_support_filter_gzip(*out);
    archive_read_support_filter_zstd(*out);
    archive_read_support_format_tar(*out);
    return archive_read_open_filename(*out, path, 256 * KIB) == ARCHIVE_OK;
}

static const char *name_of(struct archive_entry *entry)
{
    const char *name = text_or(archive_entry_pathname(entry), "");
    return name + (text_starts_with(name, "./") ? 2 : 0);
}

/* Newer `docker save` writes both formats in one file, and either reading of it will do. */
int oci_archive_detect(const char **transport, const char *path, struct error *err)
{
    CLEANUP(archive_free_at) struct archive *tar = NULL;
    struct archive_entry *entry;
    *transport = NULL;
    for (bool opened = open_tar(&tar, path);
         opened && archive_read_next_header(tar, &entry) == ARCHIVE_OK;) {
        if (text_equal(name_of(entry), "manifest.json"))
            *transport = DOCKER_ARCHIVE;
        else if (text_equal(name_of(entry), "index.json") && !*transport)
            *transport = OCI_ARCHIVE;
    }
    return *transport
               ? 0
               : error_set(err, 0, "%s is neither an OCI archive nor the output of `docker save`",
                           path);
}

/* Only these fixed shapes of name ever become paths. */
static bool is_part_of_layout(const char *name)
{
    if (!text_starts_with(name, BLOBS))
        return text_equal(name, "index.json") || text_equal(name, "oci-layout");
    const char *hex = name + strlen(BLOBS);
    return *hex && hex[strspn(hex, "0123456789abcdef")] == '\0';
}

static int copy_out(struct archive *tar, const char *folder, const char *name, struct error *err)
{
    cleanup_free char *path = xasprintf("%s/%s", folder, name);
    cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set(err, errno, "create %s", path);
    if (archive_read_data_into_fd(tar, fd) != ARCHIVE_OK)
        return error_set(err, archive_errno(tar) > 0 ? archive_errno(tar) : 0, "copy %s: %s", name,
                         text_or(archive_error_string(tar), "failed"));
    return cancel_check(err);
}

int oci_archive_unwrap(const char *path, const char *folder, struct error *err)
{
    CLEANUP(archive_free_at) struct archive *tar = NULL;
    cleanup_free char *blobs = xasprintf("%s/" BLOBS, folder);
    if (folder_make(blobs, err) < 0)
        return -1;
    struct archive_entry *entry;
    int64_t room = UNWRAPPED_MAX;
    int status = open_tar(&tar, path) ? ARCHIVE_OK : ARCHIVE_FATAL;
    for (int count = 1;
         status == ARCHIVE_OK && (status = archive_read_next_header(tar, &entry)) == ARCHIVE_OK;
         count++) {
        room -= LARGER(archive_entry_size(entry), 0);
        if (room < 0 || count > FILES_MAX)
            return error_set(err, 0, "%s holds more than %d files or %zu MiB", path, FILES_MAX,
                             (size_t)UNWRAPPED_MAX / MIB);
        if (archive_entry_filetype(entry) == AE_IFREG && is_part_of_layout(name_of(entry)) &&
            copy_out(tar, folder, name_of(entry), err) < 0)
            return -1;
    }
    if (status != ARCHIVE_EOF)
        return error_set(err, 0, "read %s: %s", path, text_or(archive_error_string(tar), "failed"));
    return 0;
}
