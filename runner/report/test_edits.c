#include "runner/report/test_edits.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* These bound the work of each search, which a guest can ask for with each name that it prints. */
#define CHANGED_LINES_MAX MIB
enum { DEFINITIONS_MAX = 2000 };

#define DEFINITION                                                                                 \
    "(?m)^\\h*(?|(?:async )?(?:def|func|fn) ((?i:test)\\w+)|(?:it|test)[( "                        \
    "]['\"]([^'\"\\n]{1,200})['\"])"
#define VALUE "\\b\\d[\\d.]*|'[^'\\n$`]*'|\"[^\"\\n$`]*\""

static void add_definitions(struct strings *titles, struct pattern *definition, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0;
         titles->count < DEFINITIONS_MAX && pattern_find(definition, text, length, at);
         at = pattern_next_offset(definition))
        strings_add(titles, pattern_group(definition, 1));
}

static bool equal_without(struct pattern *part, const char *one, const char *other)
{
    cleanup_free char *ours = pattern_replace(part, one, "");
    cleanup_free char *theirs = pattern_replace(part, other, "");
    return strcmp(ours, theirs) == 0;
}

bool test_edits_add_patch(struct test_edits *edits, const char *patch, bool is_test_file)
{
    if (edits->bytes + strlen(patch) > CHANGED_LINES_MAX) {
        edits->is_cut |= is_test_file;
        return false;
    }
    edits->bytes += strlen(patch);
    cleanup_pattern struct pattern *definition = pattern_compile(DEFINITION);
    cleanup_pattern struct pattern *value = pattern_compile(VALUE);
    bool only_values = is_test_file;
    for (const char *line = patch; *line; line = text_next_line(line)) {
        struct buf sides[2] = {{.max = CHANGED_LINES_MAX}, {.max = CHANGED_LINES_MAX}};
        for (; *line == '-' || *line == '+'; line = text_next_line(line))
            buf_printf(&sides[*line == '+'], "%.*s\n", (int)strcspn(line + 1, "\n"), line + 1);
        if (!sides[0].length && !sides[1].length)
            continue;
        struct replacement *replacement = list_add(&edits->replacements);
        *replacement = (struct replacement){buf_take(&sides[0]), buf_take(&sides[1])};
        add_definitions(&edits->removed_tests, definition, replacement->removed);
        add_definitions(&edits->added_tests, definition, replacement->added);
        only_values = only_values && equal_without(value, replacement->removed, replacement->added);
    }
    edits->is_cut |= edits->removed_tests.count == DEFINITIONS_MAX;
    return only_values;
}

bool test_edits_delete(const struct test_edits *edits, const char *title)
{
    return (edits->is_cut || strings_contain(&edits->removed_tests, title)) &&
           !strings_contain(&edits->added_tests, title);
}

static bool is_word_character(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* A new string: the text without the first place where it has this whole word. NULL if it has none.
 */
static char *without_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; length && (at = strstr(at, word)); at += length)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length]))
            return xasprintf("%.*s%s", (int)(at - text), text, at + length);
    return NULL;
}

enum renaming test_edits_renaming(const struct test_edits *edits, const char *old_title,
                                  const char *new_title)
{
    enum renaming best = NOT_IN_PATCH;
    list_each (replacement, &edits->replacements) {
        cleanup_free char *before = without_word(replacement->removed, old_title);
        cleanup_free char *after = before ? without_word(replacement->added, new_title) : NULL;
        if (after && strcmp(before, after) == 0)
            return RENAMED;
        cleanup_pattern struct pattern *rest = after ? pattern_compile("[^\\d\\n]+") : NULL;
        enum renaming found = !before                              ? NOT_IN_PATCH
                              : !after                             ? NOT_IN_PLACE
                              : equal_without(rest, before, after) ? SAME_NUMBERS
                                                                   : REWRITTEN;
        best = LARGER(best, found);
    }
    return best;
}

void test_edits_free(struct test_edits *edits)
{
    list_each (replacement, &edits->replacements) {
        free(replacement->removed);
        free(replacement->added);
    }
    free(edits->replacements.items);
    free(edits->files.items);
    strings_free(&edits->removed_tests);
    strings_free(&edits->added_tests);
}
