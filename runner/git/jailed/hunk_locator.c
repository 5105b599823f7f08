#include "runner/git/jailed/hunk_locator.h"

#include "runner/git/library.h"

/* Past this much searching in one file, a hunk's place is its line number. That is safe: the worst
 * result is that the file is reviewed again after a rebase. */
#define SEARCH_BYTES_MAX (256 * MIB)

static size_t skip_lines(const struct buf *text, size_t offset, int64_t count)
{
    for (; count > 0 && offset < text->length; count--) {
        const char *end = memchr(text->data + offset, '\n', text->length - offset);
        offset = end ? (size_t)(end - text->data) + 1 : text->length;
    }
    return offset;
}

/* SIZE_MAX for a blank line, which encloses nothing. */
static size_t indentation(const char *line)
{
    size_t width = strspn(line, " \t\r");
    return line[width] && line[width] != '\n' ? width : SIZE_MAX;
}

static void add_enclosing_lines(struct buf *out, const struct buf *text, size_t start, size_t end)
{
    size_t width = SIZE_MAX;
    for (size_t at = start; at < end && width == SIZE_MAX; at = skip_lines(text, at, 1))
        width = indentation(text->data + at);
    while (start > 0 && width > 0) {
        const char *line_end = text->data + start - 1;
        const char *before = memrchr(text->data, '\n', start - 1);
        const char *line = before ? before + 1 : text->data;
        if (indentation(line) < width) {
            width = indentation(line);
            buf_add(out, line, (size_t)(line_end - line) + 1);
        }
        start = (size_t)(line - text->data);
    }
}

static int64_t count_earlier_copies(struct hunk_locator *locator, size_t start, size_t end)
{
    const char *text = locator->text->data;
    int64_t count = 0;
    for (const char *at = text; locator->bytes_searched <= SEARCH_BYTES_MAX; at++) {
        at = memmem(at, (size_t)(text + end - at), text + start, end - start);
        if (!at || at == text + start)
            break;
        count += at == text || at[-1] == '\n';
        locator->bytes_searched += end - start;
    }
    return count;
}

struct object_id hunk_locate(struct hunk_locator *locator, int64_t first_line, int64_t line_count)
{
    const struct buf *text = locator->text;
    cleanup_buf struct buf place = {.max = text->length + KIB};
    if (line_count > 0) {
        size_t start = skip_lines(text, locator->offset, first_line - 1 - locator->lines_passed);
        size_t end = skip_lines(text, start, line_count);
        locator->offset = start;
        locator->lines_passed = first_line - 1;
        locator->bytes_searched += end;
        int64_t copies = count_earlier_copies(locator, start, end);
        if (locator->bytes_searched <= SEARCH_BYTES_MAX) {
            add_enclosing_lines(&place, text, start, end);
            buf_printf(&place, "copy %lld", (long long)copies);
        } else {
            buf_printf(&place, "line %lld", (long long)first_line);
        }
    }
    git_oid hash = {0};
    git_odb_hash(&hash, buf_text(&place), place.length, GIT_OBJECT_BLOB);
    return oid_text(&hash);
}
