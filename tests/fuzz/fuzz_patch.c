/* Two versions of a file, with the byte 1 between them: the hunks must turn one into the other. */
#include "base/text.h"
#include "runner/git/jailed/patch.h"
#include "runner/git/jailed/view.h"
#include "runner/git/library.h"
#include "tests/fuzz/fuzz.h"

struct applier {
    const char *rest; /* of the old text */
    int64_t line;     /* the number of its first line */
    struct buf made;
};

static size_t line_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length + (line[length] == '\n');
}

static void pass_line(struct applier *applier, bool keep)
{
    if (keep)
        buf_add(&applier->made, applier->rest, line_length(applier->rest));
    applier->rest += line_length(applier->rest);
    applier->line++;
}

static void apply(void *context, const struct hunk *hunk, const struct object_id *place,
                  const struct buf *text)
{
    struct applier *applier = context;
    fuzz_require(object_id_is_valid(place->hex) && utf8_is_valid(text->data, text->length));
    while (applier->line < hunk->start[SIDE_BASE])
        pass_line(applier, true);
    for (const char *line = text->data; *(line += line_length(line));) {
        bool has_end = line[line_length(line)] != '\\';
        if (*line == '+')
            buf_add(&applier->made, line + 1, line_length(line) - 2 + has_end);
        else if (*line != '\\')
            pass_line(applier, *line == ' ');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    library_start();
    const uint8_t *separator = size ? memchr(data, 1, size) : NULL;
    if (!separator)
        return 0;
    size_t first = (size_t)(separator - data);
    cleanup_view struct view base = {0};
    cleanup_view struct view head = {0};
    view_make(&base, "f.ipynb", (const char *)data, first, "");
    view_make(&head, "f.ipynb", (const char *)separator + 1, size - first - 1, "");
    fuzz_require(strlen(buf_text(&head.text)) == head.text.length);

    struct applier applier = {buf_text(&base.text), 1, {.max = FILE_TEXT_MAX}};
    struct error err;
    fuzz_require(patch_make(&base.text, &head.text, apply, &applier, &err) == 0);
    buf_add_text(&applier.made, applier.rest);
    fuzz_require(text_equal(buf_text(&applier.made), buf_text(&head.text)));
    buf_free(&applier.made);
    return 0;
}
