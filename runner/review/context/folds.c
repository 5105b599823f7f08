/* A folded line may never be read, so an edit is folded only where it cannot change a meaning:
 *
 * - A rename, if the batch renames the definition itself, the old name is gone from the file, the
 *   new one was not there before, and the line has neither within quotes.
 * - New indentation, in a language that ignores it, and a file in which no string can span lines.
 *
 * Any doubt leaves the lines as they are. */
#include "runner/review/context/folds.h"

#include "runner/review/context/words.h"

#include <stdlib.h>
#include <string.h>

enum { REPEATS_MIN = 5 };

/* A deleted line and the added one in its place. With no words, only the indentation differs. */
struct edit {
    size_t file;
    struct row *rows[SIDE_COUNT];
    struct word words[SIDE_COUNT];
    bool is_definition;
};

struct edits {
    struct edit *items;
    size_t count;
};

static int compare_words(struct word a, struct word b)
{
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return a.length ? memcmp(a.text, b.text, a.length) : 0;
}

static bool has_quote(const char *start, const char *end)
{
    return start + strcspn(start, "\"'`\n") < end;
}

/* Whether the lines differ in nothing but one word, each time replaced by the same other. */
static bool find_rename(struct edit *edit)
{
    const struct row *old = edit->rows[SIDE_BASE];
    const struct row *new = edit->rows[SIDE_HEAD];
    for (const char *a = old->text, *b = new->text;;) {
        struct word from = word_next(a, old->text + old->length);
        struct word to = word_next(b, new->text + new->length);
        if (from.text - a != to.text - b || memcmp(a, b, (size_t)(from.text - a)) != 0)
            return false;
        if (!from.length || !to.length)
            return from.length == to.length && edit->words[SIDE_BASE].length;
        if (compare_words(from, to) != 0) {
            if (!edit->words[SIDE_BASE].length) {
                edit->words[SIDE_BASE] = from;
                edit->words[SIDE_HEAD] = to;
            }
            if (compare_words(from, edit->words[SIDE_BASE]) != 0 ||
                compare_words(to, edit->words[SIDE_HEAD]) != 0 ||
                (has_quote(old->text, from.text) && has_quote(from.text, old->text + old->length)))
                return false;
        }
        a = from.text + from.length;
        b = to.text + to.length;
    }
}

static bool ignores_indentation(const struct parsed_file *file)
{
    static const char *const endings[] = {".c",    ".h",  ".cc", ".cpp",  ".hpp", ".cs",
                                          ".java", ".go", ".ts", ".json", NULL};
    static const char *const long_strings[] = {"`", "\"\"\"", "R\"", "@\"", "@$\"", "\\\n", "\\\r"};
    for (size_t i = 0; i < COUNT_OF(long_strings); i++)
        if (strstr(file->text, long_strings[i]))
            return false;
    return text_index(endings, strrchr(file->path, '.')) >= 0;
}

/* What is known of a whole file. */
struct evidence {
    const struct parsed_file *versions;
    struct vocabulary words[SIDE_COUNT];
    bool ignores_indentation;
};

static bool is_mechanical(struct edit *edit, const struct evidence *evidence)
{
    if (row_same_code(edit->rows[SIDE_BASE], edit->rows[SIDE_HEAD]))
        return evidence->ignores_indentation;
    if (edit->rows[SIDE_BASE]->length > CODE_LINE_MAX || !find_rename(edit) ||
        vocabulary_has(&evidence->words[SIDE_HEAD], edit->words[SIDE_BASE].hash) ||
        vocabulary_has(&evidence->words[SIDE_BASE], edit->words[SIDE_HEAD].hash))
        return false;
    edit->is_definition = true;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        edit->is_definition &=
            parsed_file_defines(&evidence->versions[side], edit->rows[side]->number[side],
                                edit->words[side].text, edit->words[side].length) != NULL;
    return true;
}

static size_t run_length(const struct rows *rows, size_t first, char origin)
{
    size_t end = first;
    while (end < rows->count && rows->items[end].origin == origin)
        end++;
    return end - first;
}

static void find_edits(struct edits *edits, struct rows *rows, size_t file,
                       const struct parsed_file *versions)
{
    if (!versions[SIDE_HEAD].text || !versions[SIDE_BASE].text)
        return;
    struct evidence evidence = {.versions = versions, .ignores_indentation = true};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        evidence.words[side] = vocabulary_of(versions[side].text, strlen(versions[side].text));
        evidence.ignores_indentation &= ignores_indentation(&versions[side]);
    }
    for (size_t at = 0; at < rows->count;) {
        size_t deleted = run_length(rows, at, '-');
        size_t added = run_length(rows, at + deleted, '+');
        /* A last line that has lost its line end has changed in more than its words. */
        bool is_paired = deleted == added && !run_length(rows, at + deleted + added, '\\');
        for (size_t i = at; i < at + SMALLER(deleted, added); i++) {
            struct edit edit = {
                .file = file,
                .rows = {[SIDE_BASE] = &rows->items[i], [SIDE_HEAD] = &rows->items[i + deleted]}};
            if (is_mechanical(&edit, &evidence) && (is_paired || edit.is_definition))
                *list_add(edits) = edit;
        }
        at += LARGER(deleted + added, 1);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        free(evidence.words[side].items);
}

static int compare_kinds(const struct edit *a, const struct edit *b)
{
    int order = compare_words(a->words[SIDE_BASE], b->words[SIDE_BASE]);
    return order ? order : compare_words(a->words[SIDE_HEAD], b->words[SIDE_HEAD]);
}

static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left;
    const struct edit *b = right;
    if (compare_kinds(a, b))
        return compare_kinds(a, b);
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->rows[SIDE_HEAD] > b->rows[SIDE_HEAD]) - (a->rows[SIDE_HEAD] < b->rows[SIDE_HEAD]);
}

/* Folds edits of one kind in one file. */
static void fold(struct rows *rows, const struct edit *first, const struct edit *end,
                 const struct edit *example)
{
    cleanup_buf struct buf lines = {.max = PATCH_MAX};
    size_t count = 0;
    int64_t last = -1;
    for (const struct edit *edit = first; edit < end; edit++) {
        if (edit == example || edit->is_definition)
            continue;
        edit->rows[SIDE_BASE]->mark = MARK_HIDDEN;
        edit->rows[SIDE_HEAD]->mark = '~';
        edit->rows[SIDE_BASE]->is_folded = edit->rows[SIDE_HEAD]->is_folded = true;
        int64_t number = edit->rows[SIDE_HEAD]->number[SIDE_HEAD];
        bool continues = edit + 1 < end && edit + 1 != example && !edit[1].is_definition &&
                         edit[1].rows[SIDE_HEAD]->number[SIDE_HEAD] == number + 1;
        if (number != last + 1 || !continues)
            buf_printf(&lines, "%c%lld", number == last + 1 ? '-' : ' ', (long long)number);
        last = number;
        count++;
    }
    if (count == 0)
        return;
    const struct word *words = first->words;
    cleanup_free char *what =
        words->length
            ? xasprintf("%.*s becomes %.*s", (int)words[SIDE_BASE].length, words[SIDE_BASE].text,
                        (int)words[SIDE_HEAD].length, words[SIDE_HEAD].text)
            : xstrdup("the indentation changes");
    buf_printf(&rows->folds, "\\ %s, and nothing else, in %zu line%s:%s\n", what, count,
               text_plural(count), buf_text(&lines));
}

void folds_make(struct rows *files, struct parsed_file (*versions)[SIDE_COUNT], size_t count)
{
    struct edits edits = {0};
    for (size_t file = 0; file < count; file++)
        find_edits(&edits, &files[file], file, versions[file]);
    list_sort(&edits, compare_edits);
    for (size_t first = 0, end = 0; first < edits.count; first = end) {
        const struct edit *kind = &edits.items[first];
        const struct edit *example = kind->words->length ? NULL : kind;
        for (; end < edits.count && compare_kinds(kind, &edits.items[end]) == 0; end++)
            if (edits.items[end].is_definition)
                example = &edits.items[end];
        if (!example || end - first < REPEATS_MIN)
            continue;
        for (size_t from = first, to = first; from < end; from = to) {
            while (to < end && edits.items[to].file == edits.items[from].file)
                to++;
            fold(&files[edits.items[from].file], edits.items + from, edits.items + to, example);
        }
    }
    free(edits.items);
}
