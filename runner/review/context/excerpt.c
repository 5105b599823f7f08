#include "runner/review/context/excerpt.h"

#include <stdlib.h>
#include <string.h>

enum { NEAR_ROWS = 3 };

static void show_if_it_fits(struct parsed_file *head, int64_t first, int64_t last,
                            size_t *allowance)
{
    size_t cost = 0;
    for (int64_t number = first; number <= last; number++) {
        const struct parsed_line *line = parsed_line_at(head, number);
        cost += line->is_shown ? 0 : line->length + strlen(" \n");
    }
    if (cost > *allowance)
        return;
    *allowance -= cost;
    for (int64_t number = first; number <= last; number++)
        parsed_line_at(head, number)->is_shown = true;
}

/* `shift` is what to add to the lines' numbers to get the base's. */
static void add_unchanged(struct rows *out, const struct parsed_file *head, int64_t first,
                          int64_t end, int64_t shift)
{
    for (int64_t number = first; number < SMALLER(end, (int64_t)head->lines.count + 1); number++) {
        const struct parsed_line *line = parsed_line_at(head, number);
        if (line && line->is_shown)
            *list_add(out) =
                (struct row){.origin = ' ',
                             .mark = ' ',
                             .text = line->text,
                             .length = line->length,
                             .number = {[SIDE_HEAD] = number, [SIDE_BASE] = number + shift}};
    }
}

/* Whether it is, or lies near, a changed row that is not folded. */
static bool is_needed(const struct rows *rows, const struct row *row)
{
    size_t index = (size_t)(row - rows->items);
    for (size_t i = index - SMALLER(index, NEAR_ROWS); i <= index + NEAR_ROWS && i < rows->count;
         i++)
        if (rows->items[i].origin != ' ' && !rows->items[i].is_folded)
            return true;
    return rows->folds.length == 0;
}

void excerpt_choose(const struct rows *rows, struct parsed_file versions[SIDE_COUNT], bool is_part,
                    size_t *allowance)
{
    struct parsed_file *head = &versions[SIDE_HEAD];
    if (rows->count == 0)
        return;
    list_each (row, rows)
        if ((row->origin == ' ' || row->origin == '+') && is_needed(rows, row) &&
            parsed_line_at(head, row->number[SIDE_HEAD]))
            parsed_line_at(head, row->number[SIDE_HEAD])->is_shown = true;
    int64_t floor = is_part ? rows->items->number[SIDE_HEAD] : 1;
    int64_t ceiling =
        is_part ? row_next_number(&rows->items[rows->count - 1], SIDE_HEAD) - 1 : INT64_MAX;
    const struct definition *tried = NULL;
    list_each (row, rows) {
        const struct definition *owner = excerpt_owner(row, versions);
        if (!owner || owner == tried || owner->kind == DEFINES_TYPE ||
            definition_lines(owner) > FUNCTION_LINES_MAX)
            continue;
        tried = owner;
        show_if_it_fits(head, LARGER(owner->first_line, floor), SMALLER(owner->last_line, ceiling),
                        allowance);
    }
}

void excerpt_apply(struct rows *rows, const struct parsed_file *head)
{
    struct rows wide = {0};
    int64_t shift = 0;
    int64_t next = 1;
    list_each (row, rows) {
        add_unchanged(&wide, head, next, row->number[SIDE_HEAD],
                      row->number[SIDE_BASE] - row->number[SIDE_HEAD]);
        const struct parsed_line *line = parsed_line_at(head, row->number[SIDE_HEAD]);
        if (is_needed(rows, row) || (line && line->is_shown))
            *list_add(&wide) = *row;
        next = row_next_number(row, SIDE_HEAD);
        shift = row_next_number(row, SIDE_BASE) - next;
    }
    add_unchanged(&wide, head, next, INT64_MAX, shift);
    free(rows->items);
    rows->items = wide.items;
    rows->count = wide.count;
}

size_t excerpt_code_length(const struct row *row, const struct parsed_file versions[SIDE_COUNT])
{
    enum side side = row->origin == '+' ? SIDE_HEAD : SIDE_BASE;
    const struct parsed_line *line = parsed_line_at(&versions[side], row->number[side]);
    return line ? SMALLER(line->code_length, row->length) : row->length;
}

const struct definition *excerpt_owner(const struct row *row,
                                       const struct parsed_file versions[SIDE_COUNT])
{
    if (!row_is_changed(row) || row->is_folded || !excerpt_code_length(row, versions))
        return NULL;
    const struct parsed_line *line =
        parsed_line_at(&versions[SIDE_HEAD], row->number[SIDE_HEAD] - (row->origin == '-'));
    const struct definition *owner = line ? line->owner : NULL;
    if (!owner || row->origin == '+' || row->number[SIDE_HEAD] <= owner->last_line)
        return owner;
    /* A deleted line was the end of the function before it, or else a part of what followed. */
    const struct parsed_line *old = parsed_line_at(&versions[SIDE_BASE], row->number[SIDE_BASE]);
    return old && old->owner && text_equal(old->owner->name, owner->name) ? owner : NULL;
}
