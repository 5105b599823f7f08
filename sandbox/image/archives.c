#include "sandbox/image/archives.h"

#include "base/text.h"

#include <errno.h>

static la_ssize_t append(struct archive *cpio, void *out, const void *bytes, size_t length)
{
    (void)cpio;
    buf_add(out, bytes, length);
    return (la_ssize_t)length;
}

static bool write_entry(struct archive *cpio, const struct cpio_entry *wanted)
{
    size_t length = wanted->content ? wanted->content->length : 0;
    CLEANUP(archive_entry_free_at) struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    archive_entry_copy_pathname(entry, wanted->path);
    archive_entry_set_mode(entry, wanted->mode);
    archive_entry_set_nlink(entry, 1);
    archive_entry_set_size(entry, (la_int64_t)length);
    return archive_write_header(cpio, entry) == ARCHIVE_OK &&
           (!length || archive_write_data(cpio, wanted->content->data, length) > 0);
}

int cpio_write(struct buf *out, const struct cpio_entry *entries, size_t count, struct error *err)
{
    CLEANUP(archive_free_at) struct archive *cpio = archive_write_new();
    bool written = cpio && archive_write_set_format_cpio_newc(cpio) == ARCHIVE_OK &&
                   archive_write_open(cpio, out, NULL, append, NULL) == ARCHIVE_OK;
    for (size_t i = 0; i < count && written; i++)
        written = write_entry(cpio, &entries[i]);
    if (!written || archive_write_close(cpio) != ARCHIVE_OK || out->overflowed)
        return error_set(err, out->overflowed ? EFBIG : 0, "cannot write the initramfs");
    return 0;
}

int entry_read(struct buf *out, struct archive *source, struct error *err)
{
    char chunk[64 * KIB];
    la_ssize_t got;
    while ((got = archive_read_data(source, chunk, sizeof chunk)) > 0 && !out->overflowed)
        buf_add(out, chunk, (size_t)got);
    if (got < 0)
        return error_set(err, 0, "%s", text_or(archive_error_string(source), "damaged archive"));
    return out->overflowed ? error_set(err, EFBIG, "more than %zu bytes", out->max) : 0;
}
