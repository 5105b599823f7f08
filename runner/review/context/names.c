#include "runner/review/context/names.h"

#include "runner/review/context/excerpt.h"

#include <stdlib.h>
#include <string.h>

/* A word in more than COMMON_FILES files means too many things to follow far, and so does a simple
 * word in more than RARE_FILES. */
enum { NAME_LENGTH_MIN = 3, RARE_FILES = 5, COMMON_FILES = 100 };

enum {
    WEIGHT_REMOVED = 24,
    WEIGHT_SIGNATURE = 12, /* the line that defines it has changed */
    WEIGHT_BODY = 8,
    WEIGHT_ASSIGNED = 8,
    WEIGHT_CALLED = 6,
    WEIGHT_READ = 4,
    WEIGHT_TYPE = 2, /* most of a type's users do not care for the member that changed */
};

struct collector {
    struct names *names;
    const struct indexed_file *home;
    const struct parsed_file *versions;
    struct vocabulary values;            /* that the file defines */
    struct vocabulary words[SIDE_COUNT]; /* on the changed lines */
};

static void add_name(struct collector *collector, struct name name)
{
    static const char *const everywhere[] = {"main", "new",  "constructor", "initialize", "init",
                                             "self", "this", "__init__",    "exports",    "super"};
    for (size_t i = 0; i < COUNT_OF(everywhere); i++)
        if (word_is(name.word, everywhere[i]))
            return;
    name.home = collector->home;
    name.order = collector->names->count;
    /* Little relies on a test. */
    name.weight = name.home->is_test ? name.weight / 4 : name.weight;
    if (name.word.length >= NAME_LENGTH_MIN && name.weight)
        *list_add(collector->names) = name;
}

static void add_definition(struct collector *collector, const struct definition *definition,
                           enum name_role role, int weight)
{
    const char *name = definition->name;
    add_name(collector,
             (struct name){word_next(name, name + strlen(name)), role, weight,
                           .function = definition, .is_private = definition->is_private});
}

static void add_use(struct collector *collector, struct word word, unsigned shape, enum side side,
                    const struct definition *owner)
{
    bool is_constant = word_is_compound(word) && *word.text >= 'A' && *word.text <= 'Z';
    struct name name = {word, NAME_LOCAL, shape & SHAPE_ASSIGNED ? WEIGHT_ASSIGNED : WEIGHT_READ,
                        .function = owner, .is_assigned = shape & SHAPE_ASSIGNED};
    if (shape & SHAPE_CALL)
        name = (struct name){.word = word, .role = NAME_CALLED, .weight = WEIGHT_CALLED};
    else if (shape & (SHAPE_MEMBER | SHAPE_QUOTED) || is_constant ||
             vocabulary_has(&collector->values, word.hash))
        name.role = NAME_TOUCHED;
    else if (!owner || definition_lines(owner) <= FUNCTION_LINES_MAX)
        return; /* The diff has all of its function. */
    name.is_private = name.role == NAME_LOCAL;
    /* What is on both sides was probably not the point of the change. */
    if (vocabulary_has(&collector->words[side == SIDE_HEAD ? SIDE_BASE : SIDE_HEAD], word.hash))
        name.weight /= 2;
    add_name(collector, name);
}

static void add_row(struct collector *collector, const struct row *row)
{
    enum side side = row->origin == '+' ? SIDE_HEAD : SIDE_BASE;
    size_t length = excerpt_code_length(row, collector->versions);
    if (length == 0 || line_is_import(row->text, length))
        return;
    const struct definition *owner = excerpt_owner(row, collector->versions);
    if (owner)
        add_definition(collector, owner, NAME_CHANGED,
                       owner->kind == DEFINES_TYPE ? WEIGHT_TYPE : WEIGHT_BODY);
    words_each (word, row->text, length) {
        const struct definition *defined = parsed_file_defines(
            &collector->versions[side], row->number[side], word.text, word.length);
        /* Code that only moved uses what it did before. */
        if (!defined && row->mark == row->origin)
            add_use(collector, word, word_shape(word, row->text, length), side, owner);
        else if (defined && side == SIDE_HEAD)
            add_definition(collector, defined, NAME_CHANGED, WEIGHT_SIGNATURE);
        else if (defined && !vocabulary_has(&collector->words[SIDE_HEAD], word.hash))
            add_definition(collector, defined, NAME_REMOVED, WEIGHT_REMOVED);
    }
}

static struct vocabulary words_on(const struct rows *rows, char origin)
{
    cleanup_buf struct buf text = {.max = PATCH_MAX};
    list_each (row, rows)
        if (row->origin == origin)
            buf_add(&text, row->text, row->length + 1);
    return vocabulary_of(buf_text(&text), text.length);
}

void names_add(struct names *names, const struct indexed_file *home, const struct rows *rows,
               const struct parsed_file versions[SIDE_COUNT])
{
    cleanup_buf struct buf values = {.max = SOURCE_FILE_MAX};
    list_each (definition, &versions[SIDE_HEAD].definitions)
        if (definition->kind == DEFINES_VALUE &&
            parsed_line_at(&versions[SIDE_HEAD], definition->first_line)->owner == definition)
            buf_printf(&values, "%s ", definition->name);
    struct collector collector = {
        names,
        home,
        versions,
        vocabulary_of(buf_text(&values), values.length),
        {[SIDE_HEAD] = words_on(rows, '+'), [SIDE_BASE] = words_on(rows, '-')}};
    list_each (row, rows)
        if (row_is_changed(row))
            add_row(&collector, row);
    free(collector.values.items);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        free(collector.words[side].items);
}

static int compare_hashes(const void *left, const void *right)
{
    uint32_t a = ((const struct name *)left)->word.hash;
    uint32_t b = ((const struct name *)right)->word.hash;
    return (a > b) - (a < b);
}

static int compare_names(const void *left, const void *right)
{
    const struct name *a = left;
    const struct name *b = right;
    if (a->word.hash != b->word.hash)
        return compare_hashes(a, b);
    if (a->role != b->role)
        return (int)b->role - (int)a->role;
    return a->weight != b->weight ? b->weight - a->weight : (a->order > b->order ? 1 : -1);
}

void names_complete(struct names *names, const struct word_index *index)
{
    list_sort(names, compare_names);
    size_t kept = 0;
    list_each (name, names)
        if (kept == 0 || names->items[kept - 1].word.hash != name->word.hash)
            names->items[kept++] = *name;
    names->count = kept;
    list_each (file, index)
        list_each (hash, &file->words) {
            struct name *name = names_find(names, *hash);
            if (name)
                name->files++;
        }
}

struct name *names_find(const struct names *names, uint32_t hash)
{
    struct name key = {.word.hash = hash};
    return names->count ? bsearch(&key, names->items, names->count, sizeof key, compare_hashes)
                        : NULL;
}

static bool in_one_folder(const char *a, const char *b)
{
    size_t length = (size_t)(text_or(strrchr(a, '/'), a) - a);
    return text_or(strrchr(b, '/'), b) == b + length && strncmp(a, b, length) == 0;
}

int64_t name_worth_in(const struct name *name, const struct indexed_file *file)
{
    enum { ELSEWHERE = 2, SAME_FOLDER = 3, IMPORTED = 6, SAME_FILE = 12, NOT_A_TEST = 6 };
    const struct indexed_file *home = name->home;
    bool is_home = text_equal(file->path, home->path);
    if (!is_home && (name->is_private || !text_equal(file->language, home->language)))
        return 0;
    int64_t closeness = 0;
    if (is_home)
        closeness = SAME_FILE;
    else if (file->module == home->module || vocabulary_has(&file->words, home->module) ||
             vocabulary_has(&home->words, file->module))
        closeness = IMPORTED;
    else if (name->files <= (word_is_compound(name->word) ? COMMON_FILES : RARE_FILES))
        closeness = in_one_folder(file->path, home->path) ? SAME_FOLDER : ELSEWHERE;
    return name->weight * closeness * (file->is_test ? 1 : NOT_A_TEST);
}
