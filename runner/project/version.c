#include "runner/project/version.h"

#include "base/text.h"
#include "runner/config/tools.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ",|"

enum { PARTS_MAX = 8, VERSION_LENGTH_MAX = 32 };

struct version {
    unsigned long parts[PARTS_MAX]; /* zeros after the last */
    size_t count;
    bool has_wildcard; /* it ends in a star */
};

char *version_in_text(const char *text)
{
    text += strcspn(text, DIGITS);
    size_t length = SMALLER(strspn(text, DIGITS "."), VERSION_LENGTH_MAX);
    while (length > 0 && text[length - 1] == '.')
        length--;
    return length ? xstrndup(text, length) : NULL;
}

static struct version parse_version(const char *text)
{
    struct version version = {0};
    while (version.count < PARTS_MAX && isdigit((unsigned char)*text)) {
        char *end;
        version.parts[version.count++] = strtoul(text, &end, 10);
        text = end + (*end == '.');
    }
    version.has_wildcard = *text == '*';
    return version;
}

/* As strcmp, over the first `count` parts. */
static int compare(const struct version *a, const struct version *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a->parts[i] != b->parts[i])
            return a->parts[i] < b->parts[i] ? -1 : 1;
    return 0;
}

static bool satisfies_term(const struct version *have, const char *term)
{
    size_t operator_length = strcspn(term, DIGITS);
    struct version wanted = parse_version(term + operator_length);
    bool by_prefix = operator_length == 0 || wanted.has_wildcard;
    int order = compare(have, &wanted, by_prefix ? wanted.count : PARTS_MAX);
    bool or_equal = operator_length == 2;
    switch (*term) {
    case '>':
        return order > 0 || (or_equal && order == 0);
    case '<':
        return order < 0 || (or_equal && order == 0);
    case '!':
        return order != 0;
    case '~':
        return order >= 0 && compare(have, &wanted, LARGER(wanted.count, 1) - 1) == 0;
    default:
        return order == 0;
    }
}

bool version_satisfies(const char *version, const char *constraint)
{
    if (text_equal(constraint, TOOL_ANY_VERSION))
        return true;
    struct version have = parse_version(version);
    /* A comma is "and", and binds more tightly than a bar, which is "or". */
    for (bool holds = true;; constraint++) {
        holds = holds && satisfies_term(&have, constraint);
        constraint += strcspn(constraint, SEPARATORS);
        if (!*constraint || (*constraint == '|' && holds))
            return holds;
        holds = holds || *constraint == '|';
    }
}

/* The length of the first `parts` parts of a number, or of all if that is 0. */
static size_t length_of_parts(const char *number, size_t length, size_t parts)
{
    for (size_t i = 0; i < length; i++)
        if (number[i] == '.' && parts > 0 && --parts == 0)
            return i;
    return length;
}

char *version_for_conda(const char *constraint, size_t parts)
{
    struct buf out = {.max = KIB};
    while (*constraint) {
        size_t length = strcspn(constraint, SEPARATORS);
        bool bare = strspn(constraint, DIGITS ".") == length;
        buf_add(&out, constraint, bare ? length_of_parts(constraint, length, parts) : length);
        buf_add_text(&out, bare ? ".*" : "");
        constraint += length;
        if (*constraint)
            buf_add_char(&out, *constraint++);
    }
    return buf_take(&out);
}
