/* A move starts from an added line whose text was deleted in exactly one place. It grows upwards
 * and downwards while the lines are equal but for one common change of indentation, and downwards
 * also across short edits. Only lines that were compared and found equal get a twin, and every
 * other line is shown with its sign, so a wrong guess can make the diff odd but never untrue. */
#include "runner/review/context/moves.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    DISTINCTIVE_LENGTH = 10, /* a shorter line, such as `else {`, is equal to others by chance */
    DISTINCTIVE_LINES_MIN = 4,
    EDIT_LINES_MAX = 12,
    LINES_ABOVE_MAX = 3,
};

struct deleted_line {
    const struct row *row;
    size_t file;
};

struct deleted_lines {
    struct deleted_line *items;
    size_t count;
};

static size_t code_size(const struct row *row)
{
    return row->length - row_indent(row);
}

static int compare_lines(const void *left, const void *right)
{
    const struct row *a = ((const struct deleted_line *)left)->row;
    const struct row *b = ((const struct deleted_line *)right)->row;
    if (code_size(a) != code_size(b))
        return code_size(a) < code_size(b) ? -1 : 1;
    return memcmp(a->text + row_indent(a), b->text + row_indent(b), code_size(a));
}

static bool is_free(const struct rows *rows, size_t index, char origin)
{
    return index < rows->count && rows->items[index].origin == origin &&
           rows->items[index].mark == origin && !rows->items[index].is_in_move;
}

static const struct deleted_line *only_deletion_of(const struct deleted_lines *deleted,
                                                   const struct row *added)
{
    const struct deleted_line *found =
        deleted->count ? bsearch(&(struct deleted_line){.row = added}, deleted->items,
                                 deleted->count, sizeof *found, compare_lines)
                       : NULL;
    if (!found || (found > deleted->items && compare_lines(found - 1, found) == 0) ||
        (found + 1 < deleted->items + deleted->count && compare_lines(found, found + 1) == 0))
        return NULL;
    return found;
}

static bool are_twins(const struct row *old, const struct row *new, int64_t indent)
{
    return row_same_code(old, new) &&
           (code_size(old) == 0 ||
            ((int64_t)row_indent(new) - (int64_t)row_indent(old) == indent &&
             memcmp(old->text, new->text, SMALLER(row_indent(old), row_indent(new))) == 0));
}

static size_t free_rows_at(const struct rows *rows, size_t index, char origin)
{
    size_t count = 0;
    while (count <= EDIT_LINES_MAX && is_free(rows, index + count, origin))
        count++;
    return count;
}

/* Takes in the nearest twins below the move's end. After an edit, only a line that was deleted
 * once will do: the parameters of two functions are often the same. */
static bool grow_down(struct move *move, struct rows *files, const struct deleted_lines *all)
{
    const struct rows *from = &files[move->from.file];
    struct rows *to = &files[move->to.file];
    size_t old_count = free_rows_at(from, move->from.end, '-');
    size_t new_count = free_rows_at(to, move->to.end, '+');
    for (size_t edited = 0; edited < old_count + new_count; edited++)
        for (size_t deleted = 0; deleted <= edited && deleted < old_count; deleted++) {
            if (edited - deleted >= new_count)
                continue;
            const struct row *old = &from->items[move->from.end + deleted];
            struct row *new = &to->items[move->to.end + edited - deleted];
            if (!are_twins(old, new, move->indent) || (edited && !only_deletion_of(all, new)))
                continue;
            new->twin = old;
            move->from.end += deleted + 1;
            move->to.end += edited - deleted + 1;
            return true;
        }
    return false;
}

/* Returns whether it is large enough to be a move. If so, its rows are taken. */
static bool grow(struct move *move, struct rows *files, const struct deleted_lines *all)
{
    struct rows *from = &files[move->from.file];
    struct rows *to = &files[move->to.file];
    /* A blank line ends it, so that it starts where a function or paragraph does. */
    while (is_free(from, move->from.first - 1, '-') && is_free(to, move->to.first - 1, '+') &&
           code_size(&to->items[move->to.first - 1]) &&
           are_twins(&from->items[move->from.first - 1], &to->items[move->to.first - 1],
                     move->indent)) {
        move->from.first--;
        move->to.first--;
    }
    move->from.end = move->from.first;
    move->to.end = move->to.first;
    while (grow_down(move, files, all)) {
    }
    size_t distinctive = 0;
    for (size_t i = move->to.first; i < move->to.end; i++)
        distinctive += to->items[i].twin && code_size(&to->items[i]) >= DISTINCTIVE_LENGTH;
    bool is_move = distinctive >= DISTINCTIVE_LINES_MIN;
    for (size_t i = move->to.first; i < move->to.end; i++) {
        to->items[i].is_in_move = is_move;
        to->items[i].twin = is_move ? to->items[i].twin : NULL;
    }
    for (size_t i = move->from.first; i < move->from.end; i++)
        from->items[i].is_in_move = is_move;
    return is_move;
}

struct moves moves_find(struct rows *files, size_t count)
{
    struct deleted_lines deleted = {0};
    for (size_t file = 0; file < count; file++)
        list_each (row, &files[file])
            if (row->mark == '-' && code_size(row) >= DISTINCTIVE_LENGTH)
                *list_add(&deleted) = (struct deleted_line){row, file};
    list_sort(&deleted, compare_lines);
    struct moves moves = {0};
    for (size_t file = 0; file < count; file++)
        for (size_t i = 0; i < files[file].count; i++) {
            const struct row *new = &files[file].items[i];
            const struct deleted_line *old =
                is_free(&files[file], i, '+') ? only_deletion_of(&deleted, new) : NULL;
            if (!old || old->row->is_in_move)
                continue;
            struct move move = {{old->file, (size_t)(old->row - files[old->file].items), 0},
                                {file, i, 0},
                                (int64_t)row_indent(new) - (int64_t)row_indent(old->row)};
            if (grow(&move, files, &deleted))
                *list_add(&moves) = move;
        }
    free(deleted.items);
    return moves;
}

/* Appends `path:first-last`. */
static void write_place(struct buf *out, const struct rows *files, struct row_range range,
                        enum side side)
{
    const struct rows *rows = &files[range.file];
    log_escape(out, rows->path, strlen(rows->path));
    buf_printf(out, ":%lld-%lld", (long long)rows->items[range.first].number[side],
               (long long)rows->items[range.end - 1].number[side]);
}

/* A decorator, a lock or a condition that stood there may not have come along. */
static void write_lines_above(struct buf *out, const struct rows *rows, size_t index)
{
    const struct row *above[LINES_ABOVE_MAX];
    size_t count = 0;
    int64_t number = rows->items[index].number[SIDE_BASE];
    while (index-- > 0 && count < LINES_ABOVE_MAX) {
        const struct row *row = &rows->items[index];
        if (row->origin == '+')
            continue;
        if (row->number[SIDE_BASE] != --number || code_size(row) == 0)
            break;
        above[count++] = row;
    }
    if (count)
        buf_add_text(out, "\\ where it stood below:\n");
    while (count--)
        buf_printf(out, "\\ > %.*s\n", (int)above[count]->length, above[count]->text);
}

static void show_new_place(struct rows *files, const struct move *move)
{
    struct rows *from = &files[move->from.file];
    struct rows *to = &files[move->to.file];
    cleanup_buf struct buf before = {.max = PATCH_MAX};
    buf_add_text(&before, "\\ moved here from the base's ");
    write_place(&before, files, move->from, SIDE_BASE);
    if (move->indent)
        buf_printf(&before, ", and indented by %lld %s", llabs(move->indent),
                   move->indent > 0 ? "more" : "less");
    buf_add_char(&before, '\n');
    write_lines_above(&before, from, move->from.first);
    const struct row *old = &from->items[move->from.first];
    for (size_t i = move->to.first; i < move->to.end; i++) {
        struct row *row = &to->items[i];
        /* An edit's deleted lines go before its added ones. */
        const struct row *next = row;
        while (!next->twin)
            next++;
        for (; old < next->twin; old++)
            buf_printf(&before, "-%.*s\n", (int)old->length, old->text);
        if (before.length)
            row->before = rows_keep(to, buf_take(&before));
        if (row->twin) {
            row->mark = row->length == old->length && memcmp(row->text, old->text, old->length) == 0
                            ? ' '
                            : '~';
            old++;
        }
    }
    to->items[move->to.end - 1].after = "\\ end of the moved code\n";
}

static void show_old_place(struct rows *files, const struct move *move)
{
    struct rows *from = &files[move->from.file];
    struct buf note = {.max = PATCH_MAX};
    buf_printf(&note, "\\ %zu lines moved from here to ", move->from.end - move->from.first);
    write_place(&note, files, move->to, SIDE_HEAD);
    buf_add_char(&note, '\n');
    from->items[move->from.first].before = rows_keep(from, buf_take(&note));
    for (size_t i = move->from.first; i < move->from.end; i++)
        from->items[i].mark = MARK_HIDDEN;
}

void moves_show(struct rows *files, const struct moves *moves)
{
    list_each (move, moves) {
        show_new_place(files, move);
        show_old_place(files, move);
    }
}
