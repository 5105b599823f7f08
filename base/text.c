#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NAME_COMPARED_MAX = 64 };

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

struct text_line text_line_at(const char *start, int64_t number)
{
    return (struct text_line){start, strcspn(start, "\n"), number};
}

size_t text_common_lines(const char *a, const char *b)
{
    size_t lines = 0;
    for (; *a && *a == *b; a++, b++)
        lines += *a == '\n';
    return lines;
}

const char *text_after_lines(const char *text, size_t count)
{
    while (count-- && *text)
        text = text_next_line(text);
    return text;
}

size_t text_line_count(const char *text)
{
    size_t count = 0;
    text_each_line (line, text)
        count++;
    return count;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n\f\v")] == '\0';
}

bool text_is_hex(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789abcdef")];
}

char *text_trim(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return xstrndup(text, length);
}

char *text_replace(const char *text, const char *old, const char *replacement)
{
    struct buf out = {.max = strlen(text) * LARGER(strlen(replacement), 1)};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buf_add(&out, text, (size_t)(found - text));
        buf_add_text(&out, replacement);
    }
    buf_add_text(&out, text);
    return buf_take(&out);
}

const char *text_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int text_compare_at(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *text_percent_encode(const char *text, const char *kept)
{
    struct buf out = {.max = 3 * strlen(text)};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buf_printf(&out, isalnum(*at) || strchr(kept, *at) ? "%c" : "%%%02X", *at);
    return buf_take(&out);
}

void variables_set(struct strings *variables, const char *assignment)
{
    size_t name_length = strcspn(assignment, "=");
    list_each (old, variables) {
        if (strncmp(*old, assignment, name_length + 1) == 0) {
            replace_text(old, xstrdup(assignment));
            return;
        }
    }
    strings_add(variables, assignment);
}

bool text_to_integer(int64_t *out, const char *text, int64_t min, int64_t max)
{
    if (!isdigit((unsigned char)text[text[0] == '-']))
        return false;
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || *end || value < min || value > max)
        return false;
    *out = value;
    return true;
}

int text_index(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, NAME_COMPARED_MAX);
    size_t b_length = strnlen(b, NAME_COMPARED_MAX);
    size_t row[NAME_COMPARED_MAX + 1] = {0};
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            bool differs = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t substituted = diagonal + differs;
            size_t shifted = SMALLER(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = SMALLER(substituted, shifted);
        }
    }
    return row[b_length];
}

bool text_is_near(const char *name, const char *typed)
{
    size_t shared = SMALLER(strlen(name), strlen(typed));
    return edit_distance(name, typed) <= (shared > 3 ? 2U : 1U) ||
           (shared >= 3 && strncasecmp(name, typed, shared) == 0);
}

const char *text_nearest(const char *const *names, const char *name)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        size_t distance = edit_distance(*names, name);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}
