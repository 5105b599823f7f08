#include "runner/review/context/rows.h"

#include "base/text.h"
#include "runner/finding/lines.h"

#include <stdlib.h>
#include <string.h>

/* The line numbers are repeated before a changed line once NUMBER_BEFORE_CHANGE lines have passed
 * without them, and before any line after NUMBER_ANYWHERE. */
enum { NUMBER_BEFORE_CHANGE = 12, NUMBER_ANYWHERE = 50 };

size_t hunk_length(const struct changed_file *file, size_t index)
{
    const struct hunk *hunk = &file->hunks.items[index];
    return (index + 1 < file->hunks.count ? hunk[1].offset : file->patch_length) - hunk->offset;
}

struct rows rows_of(const struct changed_file *file, const struct piece *piece)
{
    struct rows rows = {.path = file->path, .folds = {.max = PATCH_MAX}};
    struct row row = {.number = {[SIDE_HEAD] = piece->resumes_at[SIDE_HEAD],
                                 [SIDE_BASE] = piece->resumes_at[SIDE_BASE]}};
    const char *start = file->patch + piece->offset;
    for (const char *line = start; line < start + piece->length; line = text_next_line(line)) {
        if (*line == '@') {
            row.number[SIDE_HEAD] = hunk_start(line, '+');
            row.number[SIDE_BASE] = hunk_start(line, '-');
            row.function = strstr(line + 2, "@@");
            continue;
        }
        row.origin = row.mark = *line;
        row.text = line + 1;
        row.length = strcspn(row.text, "\n");
        *list_add(&rows) = row;
        row = (struct row){.number = {[SIDE_HEAD] = row_next_number(&row, SIDE_HEAD),
                                      [SIDE_BASE] = row_next_number(&row, SIDE_BASE)}};
    }
    return rows;
}

char *base_text_of(const struct changed_file *file, const char *head, size_t max)
{
    CLEANUP(rows_free)
    struct rows rows = rows_of(file, &(struct piece){.length = file->patch_length});
    cleanup_buf struct buf base = {.max = max};
    int64_t number = 1;
    list_each (row, &rows) {
        const char *unchanged = head;
        for (; *head && number < row->number[SIDE_HEAD]; number++)
            head = text_next_line(head);
        buf_add(&base, unchanged, (size_t)(head - unchanged));
        if (row->origin == '-')
            buf_add(&base, row->text, row->length + 1);
        if (row->origin == '+') {
            head = text_next_line(head);
            number++;
        }
    }
    buf_add_text(&base, head);
    return base.overflowed ? NULL : xstrdup(buf_text(&base));
}

size_t row_indent(const struct row *row)
{
    return strspn(row->text, " \t");
}

bool row_same_code(const struct row *a, const struct row *b)
{
    size_t length = a->length - row_indent(a);
    return length == b->length - row_indent(b) &&
           memcmp(a->text + row_indent(a), b->text + row_indent(b), length) == 0;
}

const char *rows_keep(struct rows *rows, char *text)
{
    return *list_add(&rows->kept) = text;
}

static bool follows(const struct row *row)
{
    return row->number[SIDE_HEAD] == row_next_number(row - 1, SIDE_HEAD) &&
           row->number[SIDE_BASE] == row_next_number(row - 1, SIDE_BASE);
}

static void write_range(struct buf *out, const struct row *first, const struct row *last,
                        enum side side)
{
    int64_t count = row_next_number(last, side) - first->number[side];
    buf_printf(out, "%c%lld,%lld ", side == SIDE_HEAD ? '+' : '-',
               (long long)first->number[side] - (count == 0), (long long)count);
}

static void write_hunk(struct buf *out, const struct row *first, const struct row *last)
{
    buf_add_text(out, "@@ ");
    write_range(out, first, last, SIDE_BASE);
    write_range(out, first, last, SIDE_HEAD);
    const char *function = text_or(first->function, "@@");
    buf_printf(out, "%.*s\n", (int)strcspn(function, "\n"), function);
    size_t unnumbered = 0;
    for (const struct row *row = first; row <= last; row++) {
        bool starts_change = row > first && row[-1].mark == ' ' && strchr("+-", row->mark);
        if (row->origin != '\\' && row->mark != MARK_HIDDEN &&
            unnumbered++ >= (starts_change ? NUMBER_BEFORE_CHANGE : NUMBER_ANYWHERE)) {
            buf_printf(out, "\\ line %lld", (long long)row->number[SIDE_HEAD]);
            if (row->origin == '-')
                buf_printf(out, " (base %lld)", (long long)row->number[SIDE_BASE]);
            buf_add_char(out, '\n');
            unnumbered = 1;
        }
        buf_add_text(out, text_or(row->before, ""));
        if (row->mark == MARK_HIDDEN)
            continue;
        buf_add_char(out, row->mark);
        buf_add(out, row->text, row->length);
        buf_add_char(out, '\n');
        buf_add_text(out, text_or(row->after, ""));
    }
}

void rows_write(struct buf *out, const struct rows *rows)
{
    buf_add_text(out, buf_text(&rows->folds));
    for (size_t first = 0, last = 0; first < rows->count; first = ++last) {
        while (last + 1 < rows->count && follows(&rows->items[last + 1]))
            last++;
        write_hunk(out, &rows->items[first], &rows->items[last]);
    }
}

void rows_free(struct rows *rows)
{
    free(rows->items);
    buf_free(&rows->folds);
    strings_free(&rows->kept);
}
