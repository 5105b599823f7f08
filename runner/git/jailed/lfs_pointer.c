#include "runner/git/jailed/lfs_pointer.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

bool lfs_pointer_parse(struct lfs_pointer *out, const char *bytes, size_t length)
{
    if (length > LFS_POINTER_MAX)
        return false;
    cleanup_free char *text = xstrndup(bytes, length);
    char digits[20];
    int64_t size = 0;
    int end = 0;
    /* A pointer with extensions has more lines, and needs programs that we do not have. */
    if (sscanf(
            text,
            "version https://git-lfs.github.com/spec/v1\noid sha256:%64[0-9a-f]\nsize %19[0-9]\n%n",
            out->oid.hex, digits, &end) != 2 ||
        (size_t)end != length || strlen(out->oid.hex) != sizeof out->oid.hex - 1 ||
        !text_to_integer(&size, digits, 0, INT64_MAX))
        return false;
    out->size = (size_t)size;
    return true;
}
