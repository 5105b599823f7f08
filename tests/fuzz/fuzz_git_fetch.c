/* The body of a guest's POST to git-upload-pack, plain or compressed. */
#include "sandbox/gate/jailed/git_fetch.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void judge(const char *bytes, size_t length)
{
    if (git_fetch_is_well_formed(bytes, length))
        fuzz_require(length >= 4 && !memchr(bytes, 0, length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_buf struct buf body = {.max = size};
    cleanup_buf struct buf inflated = {.max = 64 * KIB};
    buf_add(&body, data, size);
    judge((const char *)data, size);
    if (git_fetch_inflate(&inflated, &body))
        judge(buf_text(&inflated), inflated.length);
    return 0;
}
