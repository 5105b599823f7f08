/* A quote, a patch and a file, apart by NUL bytes: followed lines always lie within a file. */
#include "runner/finding/follow.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void read_text(void *context, const char *path, struct buf *out)
{
    (void)path;
    buf_add_text(out, context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *input = xcalloc(size + 3, 1);
    memcpy(input, data, size);
    char *patch = input + strlen(input) + 1;
    char *text = patch + strlen(patch) + 1;
    for (int64_t first = 0; first < 4; first++) {
        struct file_diff diff = {"a", "a", patch};
        CLEANUP(code_place_free)
        struct code_place place = {xstrdup("a"), first, first + first % 2, xstrdup(input)};
        if (follow_code(&place, &(struct follow_source){first > 0, {&diff, 1}, read_text, text}) !=
            CODE_GONE)
            fuzz_require(place.first_line >= 0 && place.first_line <= place.last_line &&
                         place.lines);
    }
    return 0;
}
