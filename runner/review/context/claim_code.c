#include "runner/review/context/claim_code.h"

#include "runner/common/paths.h"
#include "runner/review/context/ctags.h"
#include "runner/review/context/index.h"
#include "runner/review/context/rows.h"

#include <stdlib.h>
#include <string.h>

#define HUNK_SEARCHED_MAX (64 * KIB)
#define MORE_TESTS "More tests have changed, which `git diff base head` shows.\n"

enum {
    LINES_AROUND = 15, /* of lines that are in no function */
    LINES_ABOVE = 3,   /* a function, for its decorators and comment */
    SHOWN_LINE_MAX = 400,
    NUMBER_BYTES = 8,
    HUNKS_MAX = 2000,
    HUNK_SHARE = 4, /* one hunk gets at most one part in this many */
};

static size_t shown_length(const struct parsed_line *line)
{
    return utf8_prefix(line->text, line->length, SHOWN_LINE_MAX);
}

/* Subtracts the line's bytes from `*room`, if the line exists and fits. */
static bool take_line(const struct parsed_file *file, int64_t number, size_t *room)
{
    const struct parsed_line *line = parsed_line_at(file, number);
    if (!line || shown_length(line) + NUMBER_BYTES > *room)
        return false;
    *room -= shown_length(line) + NUMBER_BYTES;
    return true;
}

static void write_lines(struct buf *out, const struct parsed_file *file,
                        const struct finding *finding, const struct definition *function,
                        size_t room)
{
    int64_t floor =
        function ? function->first_line - LINES_ABOVE : finding->start_line - LINES_AROUND;
    int64_t ceiling =
        LARGER(finding->line, function ? function->last_line : finding->line + LINES_AROUND);
    int64_t first = finding->start_line;
    int64_t last = first - 1;
    while (last < finding->line && take_line(file, last + 1, &room))
        last++;
    for (bool grew = true; grew;) {
        bool up = first > floor && take_line(file, first - 1, &room);
        bool down = last < ceiling && take_line(file, last + 1, &room);
        first -= up;
        last += down;
        grew = up || down;
    }
    for (int64_t number = first; number <= last; number++) {
        const struct parsed_line *line = parsed_line_at(file, number);
        buf_printf(out, "%lld\t%.*s%s\n", (long long)number, (int)shown_length(line), line->text,
                   shown_length(line) < line->length ? " [...]" : "");
    }
    if (function && (first > function->first_line || last < function->last_line))
        buf_printf(out, "[The whole function is on lines %lld to %lld.]\n",
                   (long long)function->first_line, (long long)function->last_line);
}

char *claim_function(struct strings *names, const struct source *source,
                     const struct finding *finding, size_t max)
{
    cleanup_buf struct buf text = {.max = CHANGED_FILE_MAX};
    struct error ignored;
    if (source_read(source, finding->path, finding->side, &text, &ignored) < 0)
        return xstrdup("");
    bool is_parsed = text.length <= SOURCE_FILE_MAX;
    CLEANUP(parsed_file_free) struct parsed_file file = {finding->path, .text = buf_take(&text)};
    /* Without ctags, the lines are shown with their surroundings. */
    if (is_parsed)
        (void)!ctags_parse(&(struct parsed_files){&(struct parsed_file *){&file}, 1}, &ignored);
    parsed_file_complete(&file);
    const struct parsed_line *line = parsed_line_at(&file, finding->start_line);
    if (!line || finding->line < finding->start_line || !parsed_line_at(&file, finding->line))
        return xstrdup("");
    const struct definition *owner = line->owner;
    if (owner)
        strings_add_once(names, owner->name);
    struct buf out = {.max = 2 * max + KIB};
    write_lines(&out, &file, finding, owner && owner->kind == DEFINES_FUNCTION ? owner : NULL, max);
    return buf_take(&out);
}

bool claim_is_in_hunk(const struct finding *finding, const struct changed_file *file, size_t index)
{
    const struct hunk *hunk = &file->hunks.items[index];
    int64_t first = hunk->start[finding->side];
    return strcmp(finding->path, file->path) == 0 && first <= finding->line &&
           finding->start_line < first + hunk->lines[finding->side];
}

struct test_hunk {
    const struct changed_file *file;
    const char *text;
    size_t length;
    int rank; /* the highest is shown first */
};

enum { RANK_REWRITES = 1, RANK_NAMES = 2 };

static struct test_hunk rank_hunk(const struct changed_file *file, size_t index,
                                  const struct strings *names)
{
    struct test_hunk hunk = {file, file->patch + file->hunks.items[index].offset,
                             hunk_length(file, index), 0};
    size_t searched = SMALLER(hunk.length, HUNK_SEARCHED_MAX);
    if (memmem(hunk.text, searched, "\n-", 2))
        hunk.rank |= RANK_REWRITES;
    list_each (name, names)
        if (memmem(hunk.text, searched, *name, strlen(*name)))
            hunk.rank |= RANK_NAMES;
    return hunk;
}

char *changed_assertions(const struct change *change, const struct strings *names,
                         const struct strings *shown, size_t max)
{
    LIST_OF(struct test_hunk) hunks = {0};
    list_each (file, change)
        if (file->patch && file_role_of(file->path) == FILE_TEST &&
            !strings_contain(shown, file->path))
            for (size_t i = 0; i < file->hunks.count && hunks.count < HUNKS_MAX; i++)
                *list_add(&hunks) = rank_hunk(file, i, names);
    struct buf out = {.max = max};
    bool is_partial = hunks.count == HUNKS_MAX;
    for (int rank = RANK_NAMES | RANK_REWRITES; rank >= 0; rank--) {
        list_each (hunk, &hunks) {
            if (hunk->rank != rank)
                continue;
            cleanup_free char *excerpt = text_excerpt(hunk->text, hunk->length, max / HUNK_SHARE);
            cleanup_free char *entry = xasprintf("=== %s\n%s", hunk->file->heading, excerpt);
            if (out.length + strlen(entry) + strlen(MORE_TESTS) <= max)
                buf_add_text(&out, entry);
            else
                is_partial = true;
        }
    }
    if (is_partial)
        buf_add_text(&out, MORE_TESTS);
    free(hunks.items);
    return buf_take(&out);
}
