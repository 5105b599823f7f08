/* Whatever a model or a guest writes, GitHub finds only text in what we make of it. */
#include "runner/render/markdown.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/inert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_free char *text = xstrndup((const char *)data, size);
    size_t max = size % 4 ? size : size / 2;
    cleanup_buf struct buf out = {.max = 64 * size + KIB};
    markdown_prose(&out, text, max);
    markdown_fence(&out, "", text, max);
    buf_add_text(&out, "**Title: ");
    markdown_line(&out, text, max);
    buf_add_text(&out, "** in ");
    markdown_code(&out, text, max);
    fuzz_require(out.overflowed || !markdown_fault(buf_text(&out), false));
    return 0;
}
