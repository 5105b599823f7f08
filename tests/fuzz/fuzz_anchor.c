/* A patch from GitHub: an anchor never leaves the finding's lines. */
#include "runner/github/anchor.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *patch = xstrndup((const char *)data, size);
    for (enum side side = SIDE_HEAD; side < SIDE_COUNT; side++) {
        struct finding finding = {.side = side, .start_line = 2, .line = 21};
        struct anchor anchor;
        if (anchor_find(&anchor, patch, &finding))
            fuzz_require(2 <= anchor.start_line && anchor.start_line <= anchor.line &&
                         anchor.line <= 21);
    }
    return 0;
}
