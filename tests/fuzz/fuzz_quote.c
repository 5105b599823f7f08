/* The input is a quote, a suggestion and a file in any encoding, separated by form feeds. */
#include "runner/common/readable.h"
#include "runner/finding/quote.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup_buf struct buf text = {.max = DECODED_GROWTH * size};
    static const char *const encodings[] = {"", "", "windows-1252", "Shift_JIS", "UTF-16"};
    readable_text_in(&text, (const char *)data, size, encodings[size % COUNT_OF(encodings)]);
    fuzz_require(!text.overflowed && strlen(buf_text(&text)) == text.length &&
                 utf8_is_valid(buf_text(&text), text.length));
    char *file = text.data;
    const char *quote = strsep(&file, "\f");
    const char *suggestion = strsep(&file, "\f");
    cleanup_quoted struct quoted quoted = {0};
    struct error err;
    if (!file || quote_locate(&quoted, file, quote, (int64_t)(size % 8), &err) < 0)
        return 0;
    fuzz_require(quoted.first_line >= 1 && quoted.first_line <= quoted.last_line);
    cleanup_free char *lines = quote_suggestion(&quoted, suggestion);
    cleanup_buf struct buf fixed = {.max = 8 * text.length};
    quote_replace_lines(&fixed, file, strlen(file), quoted.first_line, quoted.last_line,
                        text_or(lines, ""));
    fuzz_require(!fixed.overflowed && utf8_is_valid(buf_text(&fixed), fixed.length));
    return 0;
}
