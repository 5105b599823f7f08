#include "runner/finding/identity.h"

#include "base/digest.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Two accounts of one fault share its identifiers and values; two faults share far fewer. */
#define SAME_FAULT_LIKENESS 0.2

enum { ID_LENGTH = 12, WORD_LENGTH_MIN = 4, WORDS_MAX = 100 };

static char *without_white_space(const char *text)
{
    char *code = xstrdup(text_or(text, ""));
    char *to = code;
    for (const char *from = code; *from; from++)
        if (!isspace((unsigned char)*from))
            *to++ = *from;
    *to = '\0';
    return code;
}

static bool in_one_file(const struct finding *a, const struct finding *b)
{
    return a->side == b->side && strcmp(a->path, b->path) == 0;
}

bool findings_quote_alike(const struct finding *a, const struct finding *b)
{
    if (!in_one_file(a, b))
        return false;
    cleanup_free char *one = without_white_space(a->quote);
    cleanup_free char *other = without_white_space(b->quote);
    return *one && strcmp(one, other) == 0;
}

bool findings_overlap(const struct finding *a, const struct finding *b)
{
    return a->start_line <= b->line && b->start_line <= a->line && in_one_file(a, b);
}

static void add_words(struct strings *words, const char *text)
{
    while (*text && words->count < WORDS_MAX) {
        size_t length = 0;
        while (isalnum((unsigned char)text[length]) || text[length] == '_' || (text[length] & 0x80))
            length++;
        cleanup_free char *word = xstrndup(text, length);
        for (char *at = word; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        if (length >= WORD_LENGTH_MIN && !strings_contain(words, word))
            strings_add(words, word);
        text += LARGER(length, 1);
    }
}

static double shared_words(const struct finding *a, const struct finding *b)
{
    cleanup_strings struct strings one = {0};
    cleanup_strings struct strings other = {0};
    add_words(&one, a->title);
    add_words(&one, a->body);
    add_words(&other, b->title);
    add_words(&other, b->body);
    size_t shared = 0;
    list_each (word, &one)
        shared += strings_contain(&other, *word);
    return shared ? (double)shared / (double)(one.count + other.count - shared) : 0;
}

static bool both_are(const char *a, const char *b)
{
    return a && text_equal(a, b);
}

double findings_likeness(const struct finding *a, const struct finding *b)
{
    return shared_words(a, b) + both_are(a->title, b->title) +
           both_are(a->reproducer, b->reproducer) + 0.5 * both_are(a->expect, b->expect) +
           0.5 * both_are(a->suggestion, b->suggestion);
}

bool findings_differ(const struct finding *a, const struct finding *b)
{
    return a->expect && b->expect && !strstr(a->expect, b->expect) &&
           !strstr(b->expect, a->expect) && findings_likeness(a, b) < SAME_FAULT_LIKENESS;
}

struct finding *finding_with_id(const struct finding_list *list, const char *id)
{
    if (list && id)
        list_each (finding, list)
            if (text_equal(finding->id, id))
                return finding;
    return NULL;
}

char *finding_new_id(const struct finding *finding, const struct finding_list *list,
                     const struct finding_list *more)
{
    cleanup_free char *code = without_white_space(finding->quote);
    for (size_t ordinal = 0;; ordinal++) {
        cleanup_free char *place = xasprintf("%s %zu", side_names[finding->side], ordinal);
        struct hasher *hasher = hasher_new();
        hasher_add_text(hasher, finding->path);
        hasher_add_text(hasher, place);
        hasher_add_text(hasher, code);
        cleanup_free char *id = xstrndup(hasher_finish(hasher).hex, ID_LENGTH);
        if (!finding_with_id(list, id) && !finding_with_id(more, id))
            return TAKE(id);
    }
}

void finding_change_id(const struct finding_list *list, struct finding *finding, char *id)
{
    list_each (other, list)
        if (both_are(other->duplicate_of, finding->id))
            replace_text(&other->duplicate_of, xstrdup(id));
    replace_text(&finding->id, id);
}
