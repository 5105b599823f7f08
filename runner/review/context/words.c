#include "runner/review/context/words.h"

#include <stdlib.h>
#include <string.h>

enum { RECENT_WORDS = 2048 };

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static inline bool is_word_byte(char byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || is_digit(byte) || byte == '_' ||
           (unsigned char)byte >= 0x80;
}

struct word word_next(const char *at, const char *end)
{
    while (at < end) {
        if (!is_word_byte(*at)) {
            at++;
            continue;
        }
        const char *start = at;
        uint32_t hash = 2166136261U; /* FNV-1a */
        for (; at < end && is_word_byte(*at); at++)
            hash = (hash ^ (unsigned char)*at) * 16777619U;
        if (!is_digit(*start))
            return (struct word){start, (size_t)(at - start), hash};
    }
    return (struct word){.text = end};
}

bool word_is(struct word word, const char *text)
{
    return strncmp(text, word.text, word.length) == 0 && !text[word.length];
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

unsigned word_shape(struct word word, const char *line, size_t length)
{
    const char *after = word.text + word.length;
    char before[2] = {0};
    for (size_t i = 0; i < sizeof before && word.text - i > line; i++)
        before[i] = *(word.text - i - 1);
    bool is_quoted = is_one_of(*before, "\"'") && after < line + length && *after == *before;
    after += is_quoted;
    while (after < line + length && is_one_of(*after, " \t]"))
        after++;
    char next[3] = {0};
    memcpy(next, after, SMALLER(sizeof next - 1, (size_t)(line + length - after)));
    bool is_member = (*before == '.' && before[1] != '.') || *before == '@' ||
                     (*before == '>' && before[1] == '-') || (*before == ':' && before[1] == ':');
    bool is_assigned = (*next == '=' && !is_one_of(next[1], "=>")) ||
                       (is_one_of(*next, "+-*/|&^") && next[1] == '=') ||
                       (is_one_of(*next, "+-") && next[1] == *next);
    return (is_member ? SHAPE_MEMBER : 0) | (*next == '(' ? SHAPE_CALL : 0) |
           (is_quoted ? SHAPE_QUOTED : 0) | (is_assigned ? SHAPE_ASSIGNED : 0);
}

bool word_is_compound(struct word word)
{
    for (size_t i = 1; i + 1 < word.length; i++) {
        char byte = word.text[i];
        if (word.text[i - 1] != '_' &&
            (byte == '_' ? word.text[i + 1] != '_' : is_upper(byte) && !is_upper(word.text[i - 1])))
            return true;
    }
    return false;
}

bool line_is_import(const char *line, size_t length)
{
    static const char *const keywords[] = {"import", "from", "use", "using", "include", "package"};
    struct word first = word_next(line, line + length);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (word_is(first, keywords[i]) && first.text[first.length] == ' ')
            return true;
    return false;
}

static int compare_hashes(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

struct vocabulary vocabulary_of(const char *text, size_t length)
{
    /* Most repeats are dropped here, so that few are left to sort. */
    uint32_t recent[RECENT_WORDS] = {0};
    struct vocabulary all = {0};
    words_each (word, text, length) {
        if (recent[word.hash % RECENT_WORDS] != word.hash)
            *list_add(&all) = recent[word.hash % RECENT_WORDS] = word.hash;
    }
    list_sort(&all, compare_hashes);
    size_t kept = 0;
    list_each (hash, &all)
        if (kept == 0 || all.items[kept - 1] != *hash)
            all.items[kept++] = *hash;
    return (struct vocabulary){kept ? xreallocarray(all.items, kept, sizeof *all.items) : NULL,
                               kept};
}

bool vocabulary_has(const struct vocabulary *vocabulary, uint32_t hash)
{
    return vocabulary->count &&
           bsearch(&hash, vocabulary->items, vocabulary->count, sizeof hash, compare_hashes);
}
