#include "runner/finding/lines.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void add_code(struct buf *code, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        size_t start = at;
        while (at < length && !isspace((unsigned char)text[at]))
            at++;
        if (at > start)
            buf_add(code, text + start, at - start);
    }
}

char *without_white_space(const char *text)
{
    struct buf code = {.max = strlen(text_or(text, ""))};
    add_code(&code, text, code.max);
    return buf_take(&code);
}

static struct line *add_line(struct lines *lines, int64_t number, const char *text)
{
    size_t length = strcspn(text, "\n");
    length -= length > 0 && text[length - 1] == '\r';
    struct line *line = list_add(lines);
    *line = (struct line){
        .number = number, .text = text, .length = length, .code_at = lines->code.length};
    add_code(&lines->code, text, length);
    line->code_length = lines->code.length - line->code_at;
    return line;
}

struct lines lines_of_text(const char *text)
{
    struct lines lines = {.code = {.max = strlen(text)}};
    text_each_line (line, text)
        add_line(&lines, line.number, line.start);
    return lines;
}

/* A range of no lines names the line before it. */
int64_t hunk_start(const char *header, char sign)
{
    const char *range = memchr(header, sign, strcspn(header, "\n"));
    char *end = NULL;
    int64_t start = range ? strtoll(range + 1, &end, 10) : 0;
    start = LARGER(SMALLER(start, INT32_MAX), 0);
    return start + (range && text_starts_with(end, ",0 "));
}

struct lines lines_of_patch(const char *patch, enum side side)
{
    static const char signs[] = {[SIDE_HEAD] = '+', [SIDE_BASE] = '-'};
    enum side other = side == SIDE_HEAD ? SIDE_BASE : SIDE_HEAD;
    struct lines lines = {.code = {.max = strlen(patch)}};
    int64_t next[SIDE_COUNT] = {1, 1};
    int64_t shift = 0;
    int64_t block_start = 0; /* on the other side; 0 between blocks */
    size_t blocks = 0;
    for (; *patch; patch = text_next_line(patch)) {
        if (*patch == '@') {
            next[side] = hunk_start(patch, signs[side]);
            next[other] = hunk_start(patch, signs[other]);
            shift = next[other] - next[side];
        }
        bool is_changed = *patch == '+' || *patch == '-';
        if (is_changed && !block_start) {
            blocks++;
            block_start = next[other];
        } else if (*patch == ' ' || *patch == '@') {
            block_start = 0;
        }
        if (*patch == ' ' || *patch == signs[side]) {
            struct line *line = add_line(&lines, next[side]++, patch + 1);
            line->block = is_changed ? blocks : 0;
            line->other_number = is_changed ? block_start : next[other];
            line->shift_before_hunk = shift;
        }
        next[other] += *patch == ' ' || *patch == signs[other];
    }
    lines.final_shift = next[other] - next[side];
    return lines;
}

void lines_free(struct lines *lines)
{
    free(TAKE(lines->items));
    buf_free(&lines->code);
}

struct line_range lines_numbered(const struct lines *lines, int64_t first, int64_t last)
{
    struct line_range range = {0};
    while (range.start < lines->count && lines->items[range.start].number < first)
        range.start++;
    range.end = range.start;
    while (range.end < lines->count && lines->items[range.end].number <= last)
        range.end++;
    return range;
}

char *lines_text(const struct lines *lines, struct line_range range)
{
    struct buf text = {.max = lines->code.max};
    for (size_t i = range.start; i < range.end; i++) {
        buf_add_text(&text, i > range.start ? "\n" : "");
        buf_add(&text, lines->items[i].text, lines->items[i].length);
    }
    return buf_take(&text);
}

/* Lends the code of the range, which is not followed by a NUL. */
static const char *code_of(const struct lines *lines, struct line_range range, size_t *length)
{
    *length = 0;
    if (range.start == range.end)
        return "";
    const struct line *first = &lines->items[range.start];
    const struct line *last = &lines->items[range.end - 1];
    *length = last->code_at + last->code_length - first->code_at;
    return buf_text(&lines->code) + first->code_at;
}

bool lines_equal(const struct lines *a, struct line_range of_a, const struct lines *b,
                 struct line_range of_b)
{
    size_t length, other_length;
    const char *code = code_of(a, of_a, &length);
    const char *other = code_of(b, of_b, &other_length);
    return length == other_length && memcmp(code, other, length) == 0;
}

const struct line *lines_neighbour(const struct lines *lines, struct line_range range, int step)
{
    if (range.start == range.end)
        return NULL;
    /* An index that passes below zero wraps around, and so ends the loop too. */
    for (size_t i = step < 0 ? range.start - 1 : range.end; i < lines->count; i += (size_t)step)
        if (lines->items[i].code_length)
            return &lines->items[i];
    return NULL;
}

struct line_range lines_match_at(const struct lines *lines, size_t start, const char *code)
{
    const struct line_range none = {start, start};
    for (size_t i = start; i < lines->count && lines->items[start].code_length; i++) {
        const struct line *line = &lines->items[i];
        bool follows_on = i == start || line->number == line[-1].number + 1;
        if (!follows_on ||
            strncmp(code, buf_text(&lines->code) + line->code_at, line->code_length) != 0)
            return none;
        code += line->code_length;
        if (!*code)
            return (struct line_range){start, i + 1};
    }
    return none;
}

struct line_range lines_find_nearest(const struct lines *lines, struct line_range range,
                                     const char *code, int64_t number)
{
    struct line_range best = {0};
    for (size_t at = range.start; at < range.end; at++) {
        struct line_range match = lines_match_at(lines, at, code);
        if (match.end > at && match.end <= range.end &&
            (!best.end || llabs(lines->items[at].number - number) <
                              llabs(lines->items[best.start].number - number)))
            best = match;
    }
    return best;
}

struct line_range lines_find_within(const struct lines *lines, struct line_range range,
                                    const char *code)
{
    size_t length;
    const char *within = code_of(lines, range, &length);
    const char *match = *code ? memmem(within, length, code, strlen(code)) : NULL;
    if (!match)
        return (struct line_range){0};
    size_t at = (size_t)(match - lines->code.data);
    while (lines->items[range.start].code_at + lines->items[range.start].code_length <= at)
        range.start++;
    while (lines->items[range.end - 1].code_at >= at + strlen(code))
        range.end--;
    return range;
}

struct line_range lines_most_like(const struct lines *lines, struct line_range range, size_t length,
                                  const char *code)
{
    length = SMALLER(length, range.end - range.start);
    size_t code_length = strlen(code);
    struct line_range best = {range.start, range.start + length};
    size_t best_score = 0;
    for (size_t at = range.start; at + length <= range.end; at++) {
        size_t size;
        const char *candidate = code_of(lines, (struct line_range){at, at + length}, &size);
        size_t limit = SMALLER(size, code_length);
        size_t front = 0;
        size_t back = 0;
        while (front < limit && candidate[front] == code[front])
            front++;
        while (back < limit && candidate[size - 1 - back] == code[code_length - 1 - back])
            back++;
        if (front + back > best_score) {
            best_score = front + back;
            best = (struct line_range){at, at + length};
        }
    }
    return best;
}
