#include "runner/report/diff.h"

#include "base/text.h"

#include <string.h>

static const struct field diff_fields[] = {
    FIELD(struct stored_diff, remarks, FIELD_TEXT),
    FIELD(struct stored_diff, added, FIELD_INTEGER),
    FIELD(struct stored_diff, deleted, FIELD_INTEGER),
    FIELD(struct stored_diff, patch, FIELD_TEXT),
    FIELD(struct stored_diff, lines_cut, FIELD_INTEGER),
};
const struct record_type stored_diff_type = RECORD_TYPE(struct stored_diff, diff_fields);

void stored_diff_keep(struct stored_diff *diff, const char *text, size_t max)
{
    size_t length = strnlen(text, max);
    while (text[length] && length > 0 && text[length - 1] != '\n')
        length--;
    /* A report from a file may claim the largest number that can be read back. */
    text_each_line (line, text + length)
        diff->lines_cut = SMALLER(diff->lines_cut + 1, INT32_MAX);
    replace_text(&diff->patch, xstrndup(text, length));
}
