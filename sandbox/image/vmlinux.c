#include "sandbox/image/vmlinux.h"

#include "base/text.h"
#include "sandbox/image/archives.h"

#include <elf.h>
#include <string.h>

/* From the x86 boot protocol. */
enum { SETUP_SECTORS_AT = 0x1f1, PAYLOAD_AT = 0x248, SECTOR_BYTES = 512 };

int vmlinux_extract(struct buf *out, const struct buf *bzimage, struct error *err)
{
    struct {
        uint32_t offset;
        uint32_t length; /* its last four bytes are the unpacked size */
    } payload;
    if (bzimage->length < PAYLOAD_AT + sizeof payload)
        return error_set(err, 0, "the kernel is not a bzImage");
    memcpy(&payload, bzimage->data + PAYLOAD_AT, sizeof payload);
    size_t setup_sectors = (unsigned char)bzimage->data[SETUP_SECTORS_AT];
    size_t start = (setup_sectors + 1) * SECTOR_BYTES + payload.offset;
    if (payload.length <= sizeof(uint32_t) || start + payload.length > bzimage->length)
        return error_set(err, 0, "the kernel is not a bzImage");

    CLEANUP(archive_free_at) struct archive *packed = archive_read_new();
    struct archive_entry *entry;
    if (!packed || archive_read_support_filter_lz4(packed) != ARCHIVE_OK ||
        archive_read_support_format_raw(packed) != ARCHIVE_OK ||
        archive_read_open_memory(packed, bzimage->data + start,
                                 payload.length - sizeof(uint32_t)) != ARCHIVE_OK ||
        archive_read_next_header(packed, &entry) != ARCHIVE_OK)
        return error_set(err, 0, "cannot unpack the kernel");
    if (entry_read(out, packed, err) < 0)
        return error_wrap(err, "unpack the kernel");
    return text_starts_with(buf_text(out), ELFMAG)
               ? 0
               : error_set(err, 0, "the kernel is not an ELF file packed with LZ4");
}
