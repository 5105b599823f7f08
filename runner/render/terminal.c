#include "runner/render/terminal.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

#define GUTTER "  │ "
#define RESET "\033[0m"

enum { PROSE_WIDTH = 96, LINE_BYTES_MAX = 2000 };

static void put_bytes(struct terminal *page, const char *style, const char *text, size_t length)
{
    bool styled = page->colour && *style && length > 0;
    buf_add_text(&page->text, styled ? style : "");
    log_escape(&page->text, text, length);
    buf_add_text(&page->text, styled ? RESET : "");
}

void terminal_put(struct terminal *page, const char *style, const char *format, ...)
{
    cleanup_free char *text = FORMAT_ARGUMENTS(format);
    put_bytes(page, style, text, strlen(text));
}

void terminal_end_line(struct terminal *page)
{
    struct buf *text = &page->text;
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        buf_truncate(text, text->length - 1);
    buf_add_char(text, '\n');
}

void terminal_heading(struct terminal *page, const char *heading)
{
    terminal_end_line(page);
    terminal_put(page, BOLD, "%s", heading);
    terminal_end_line(page);
}

void terminal_gutter(struct terminal *page)
{
    terminal_put(page, DIM, "%s", GUTTER);
}

static size_t line_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length - (length > 0 && line[length - 1] == '\r');
}

/* How much of a line fits, broken at a space. A word that is too long stays whole. */
static size_t wrapped_length(const char *line, size_t length)
{
    if (length <= PROSE_WIDTH)
        return length;
    const char *space = memrchr(line + 1, ' ', PROSE_WIDTH);
    if (!space)
        space = memchr(line + PROSE_WIDTH, ' ', length - PROSE_WIDTH);
    return space ? (size_t)(space - line) : length;
}

void terminal_prose(struct terminal *page, const char *text)
{
    cleanup_free char *hidden = secret_hide(text);
    text_each_line (line, hidden) {
        const char *at = line.start;
        const char *end = at + line_length(at);
        do {
            size_t length = wrapped_length(at, (size_t)(end - at));
            terminal_gutter(page);
            put_bytes(page, PLAIN, at, length);
            terminal_end_line(page);
            at += length + (at + length < end);
        } while (at < end);
    }
}

void terminal_code(struct terminal *page, const char *style, const char *marker, const char *text,
                   size_t lines_max)
{
    cleanup_free char *hidden = secret_hide(text_or(text, ""));
    size_t count = text_line_count(hidden);
    size_t skip_from = count > lines_max + 1 ? lines_max / 2 : count;
    size_t number = 0;
    for (const char *line = hidden; *line; line = text_next_line(line), number++) {
        if (number >= skip_from && number < count - lines_max / 2) {
            if (number == skip_from) {
                terminal_put(page, DIM, "%s  … %zu more lines", GUTTER, count - lines_max);
                terminal_end_line(page);
            }
            continue;
        }
        size_t shown = utf8_prefix(line, line_length(line), LINE_BYTES_MAX);
        terminal_gutter(page);
        terminal_put(page, style, "%s%.*s%s", marker, (int)shown, line,
                     shown < line_length(line) ? "…" : "");
        terminal_end_line(page);
    }
}

void terminal_label(struct terminal *page, const char *label)
{
    terminal_gutter(page);
    terminal_end_line(page);
    terminal_gutter(page);
    terminal_put(page, DIM, "%s", label);
    terminal_end_line(page);
}
