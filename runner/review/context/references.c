/* A hit is one line that has one of the names. The hits within one function are a passage, which is
 * ranked and shown as a whole: a function that has several of the names is likelier to depend on
 * the change than one that has a single name. Each name's worth is spread over its passages, so
 * that the only caller of one function comes before the fortieth reader of a field.
 *
 * All scores are integers, so that every machine gives the same order. */
#include "runner/review/context/references.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    HITS_MAX = 100000,
    HITS_SHOWN_MAX = 4, /* of one passage */
    OWN_HITS_SHOWN_MAX = 8,
    WEAK_HIT_RATIO = 16, /* a hit so many times weaker than its passage's best is not shown */
    LINES_AROUND = 1,
    SHORT_DEFINITION_LINES = 20, /* a definition up to this long is shown whole */
    OPENING_LINES = 4,           /* what is shown of a longer one, after its first line */
    LINE_BYTES_MAX = 160,
    PASSAGE_BYTES_MIN = 300, /* with less room left, the search for one that fits ends */
    SCALE = 1000,
    SCORE_MIN = 3000, /* about that of a field's reader among a hundred in its file */
};

struct hit {
    const struct name *name;
    int64_t line;
    bool defines;
    bool is_first; /* of that name in its passage */
    int64_t score;
};

struct passage {
    const struct searched_file *file;
    const struct definition *owner; /* NULL for a line outside any definition */
    size_t first_hit;
    size_t hit_count;
    int64_t score;
    bool is_changed; /* it is the rest of a changed function */
    char *text;      /* once it is chosen */
};

/* For each name: the passages that use it, and those that define it. */
struct tally {
    size_t passages[2];
    size_t latest[2]; /* the number of the last one, from 1 */
};

struct search {
    const struct names *names;
    struct tally *tallies;
    LIST_OF(struct hit) hits;
    LIST_OF(struct passage) passages;
};

static bool is_reference(const struct name *name, const struct parsed_line *line,
                         const struct definition *defined, unsigned shape, bool is_at_home)
{
    if (defined)
        return defined != name->function && defined->kind != DEFINES_PROTOTYPE &&
               name->role != NAME_REMOVED && name->role != NAME_LOCAL &&
               (is_at_home || !defined->is_private);
    if (name->role == NAME_CALLED)
        return false;
    /* The change or this line must assign it, which rules out keywords. */
    if (name->role == NAME_LOCAL)
        return line->owner == name->function && !(shape & SHAPE_MEMBER) &&
               (name->is_assigned || shape & SHAPE_ASSIGNED);
    /* A bare simple word is most often another function's local variable. */
    return word_is_compound(name->word) || shape & (SHAPE_MEMBER | SHAPE_CALL | SHAPE_QUOTED) ||
           (name->role >= NAME_REMOVED && (is_at_home || *name->word.text < 'a'));
}

static void add_hit(struct search *search, const struct searched_file *file,
                    const struct definition *owner, struct hit hit)
{
    struct passage *passage =
        search->passages.count ? &search->passages.items[search->passages.count - 1] : NULL;
    if (!passage || passage->file != file || passage->owner != owner ||
        (!owner && search->hits.items[passage->first_hit].line != hit.line)) {
        passage = list_add(&search->passages);
        *passage = (struct passage){.file = file, .owner = owner, .first_hit = search->hits.count};
    }
    struct tally *tally = &search->tallies[hit.name - search->names->items];
    hit.is_first = tally->latest[hit.defines] != search->passages.count;
    tally->latest[hit.defines] = search->passages.count;
    tally->passages[hit.defines] += hit.is_first;
    passage->hit_count++;
    *list_add(&search->hits) = hit;
}

static void search_line(struct search *search, const struct searched_file *file, int64_t number)
{
    const struct parsed_line *line = parsed_line_at(file->parsed, number);
    size_t length = line->is_shown ? 0 : line->code_length;
    words_each (word, line->text, length) {
        const struct name *name = names_find(search->names, word.hash);
        if (!name || name->word.length != word.length ||
            memcmp(name->word.text, word.text, word.length) != 0 || search->hits.count == HITS_MAX)
            continue;
        const struct definition *defined =
            parsed_file_defines(file->parsed, number, word.text, word.length);
        unsigned shape = word_shape(word, line->text, length);
        int64_t worth = name_worth_in(name, file->indexed);
        if (worth && is_reference(name, line, defined, shape, name->home == file->indexed) &&
            (name->role == NAME_REMOVED || !line_is_import(line->text, length)))
            add_hit(search, file, line->owner,
                    (struct hit){name, number, defined != NULL, .score = worth});
    }
}

static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    if (a->is_first != b->is_first)
        return b->is_first - a->is_first;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->name > b->name) - (a->name < b->name);
}

static void score_passage(struct search *search, struct passage *passage)
{
    struct hit *hits = &search->hits.items[passage->first_hit];
    for (struct hit *hit = hits; hit < hits + passage->hit_count; hit++) {
        size_t rivals = search->tallies[hit->name - search->names->items].passages[hit->defines];
        /* Within the changed function, a word means what it does on the changed lines. */
        bool is_within = passage->owner && passage->owner == hit->name->function;
        size_t spread = is_within ? 2 : 2 + rivals + hit->name->files / 4;
        hit->score = hit->score * SCALE / (int64_t)spread;
        passage->is_changed |= is_within;
        passage->score += hit->is_first ? hit->score : 0;
    }
    list_sort_items(hits, passage->hit_count, sizeof *hits, compare_hits);
}

static int compare_places(const void *left, const void *right)
{
    size_t a = ((const struct passage *)left)->first_hit;
    size_t b = ((const struct passage *)right)->first_hit;
    return (a > b) - (a < b);
}

static int compare_scores(const void *left, const void *right)
{
    const struct passage *a = left;
    const struct passage *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : compare_places(a, b);
}

/* The innermost class around the line, or NULL. */
static const struct definition *class_around(const struct parsed_file *file, int64_t number)
{
    const struct definition *found = NULL;
    list_each (definition, &file->definitions)
        if (definition->kind == DEFINES_CLASS && definition->first_line < number &&
            definition->last_line >= number)
            found = definition;
    return found;
}

static void write_heading(struct buf *out, const struct passage *passage, const struct hit *hit)
{
    const struct definition *owner = passage->owner;
    const struct definition *class = class_around(passage->file->parsed, hit->line);
    buf_add_text(out, class || owner ? " in " : " at the top level");
    if (class)
        buf_printf(out, "%s%s", class->name, owner ? "." : "");
    buf_add_text(out, owner ? owner->name : "");
    if (hit->name->role == NAME_REMOVED)
        buf_printf(out, ", which uses the removed %.*s", (int)hit->name->word.length,
                   hit->name->word.text);
    buf_add_char(out, '\n');
}

static bool is_near(const struct passage *passage, const struct hit *hits, int64_t number)
{
    size_t most = passage->is_changed ? OWN_HITS_SHOWN_MAX : HITS_SHOWN_MAX;
    for (size_t i = 0; i < SMALLER(passage->hit_count, most); i++) {
        if (hits[i].score * WEAK_HIT_RATIO < hits->score)
            continue;
        bool has_body = hits[i].defines && passage->owner && passage->owner->kind != DEFINES_TYPE;
        int64_t around = !hits[i].defines && passage->owner ? LINES_AROUND : 0;
        bool is_short = has_body && definition_lines(passage->owner) <= SHORT_DEFINITION_LINES;
        if (number >= hits[i].line - around &&
            (is_short || number <= hits[i].line + (has_body ? OPENING_LINES : around)))
            return true;
    }
    return false;
}

/* A new string. The indentation that all of its lines share is left out. */
static char *describe(const struct passage *passage, const struct hit *hits)
{
    const struct parsed_file *file = passage->file->parsed;
    LIST_OF(int64_t) numbers = {0};
    size_t indent = SIZE_MAX;
    for (int64_t number = passage->owner ? passage->owner->first_line : hits->line;
         number <= (passage->owner ? passage->owner->last_line : hits->line); number++) {
        const struct parsed_line *line = parsed_line_at(file, number);
        if (line->is_shown || !is_near(passage, hits, number) ||
            !word_next(line->text, line->text + line->code_length).length)
            continue;
        *list_add(&numbers) = number;
        indent = SMALLER(indent, strspn(line->text, " \t"));
    }
    struct buf out = {.max = 32 * KIB};
    write_heading(&out, passage, hits);
    list_each (number, &numbers) {
        const char *text = parsed_line_at(file, *number)->text + indent;
        size_t length = strcspn(text, "\r\n");
        buf_printf(&out, "%lld: %.*s%s\n", (long long)*number,
                   (int)utf8_prefix(text, length, LINE_BYTES_MAX), text,
                   length > LINE_BYTES_MAX ? "..." : "");
    }
    free(numbers.items);
    return buf_take(&out);
}

size_t references_write(struct buf *out, const struct names *names,
                        const struct searched_files *files, size_t max)
{
    cleanup_free struct tally *tallies = xcalloc(names->count, sizeof *tallies);
    struct search search = {.names = names, .tallies = tallies};
    list_each (file, files)
        for (size_t i = 0; i < file->parsed->lines.count; i++)
            search_line(&search, file, (int64_t)i + 1);
    list_each (passage, &search.passages)
        score_passage(&search, passage);
    list_sort(&search.passages, compare_scores);
    cleanup_free bool *named = xcalloc(files->count, sizeof *named);
    size_t left_out = search.passages.count;
    list_each (passage, &search.passages) {
        cleanup_free char *text = describe(passage, &search.hits.items[passage->first_hit]);
        bool *is_named = &named[passage->file - files->items];
        size_t cost = strlen(text) + (*is_named ? 0 : strlen(passage->file->indexed->path) + 1);
        if (passage->score < SCORE_MIN || (cost > max && max < PASSAGE_BYTES_MIN))
            break;
        if (cost > max)
            continue;
        max -= cost;
        *is_named = true;
        passage->text = TAKE(text);
        left_out--;
    }
    list_sort(&search.passages, compare_places);
    const struct searched_file *last_file = NULL;
    list_each (passage, &search.passages) {
        if (!passage->text)
            continue;
        const char *path = passage->file->indexed->path;
        if (passage->file != last_file) {
            log_escape(out, path, strlen(path));
            buf_add_char(out, '\n');
        }
        last_file = passage->file;
        buf_add_text(out, passage->text);
        free(passage->text);
    }
    free(search.passages.items);
    free(search.hits.items);
    return left_out;
}
