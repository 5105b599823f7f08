/* A piece of a patch as a list of lines, which later steps add to and annotate. No I/O. */
#pragma once

#include "runner/git/change.h"

/* A file's patch, or a run of its lines. */
struct piece {
    size_t file; /* an index into the change */
    size_t offset;
    size_t length;
    bool is_part;
    int64_t resumes_at[SIDE_COUNT]; /* the line numbers, if it starts within a hunk; else 0 */
};

struct pieces {
    struct piece *items;
    size_t count;
};

enum { MARK_HIDDEN = 0 };

struct row {
    char origin; /* ' ', '+', '-', or '\\' for git's note of a missing line end */
    /* What is printed before it: the origin; or for an added line that stands for a hidden deleted
     * one, ' ' if they are the same and '~' if they differ as a note says. */
    char mark;
    bool is_folded;
    bool is_in_move;
    const char *text; /* borrowed; no line feed */
    size_t length;
    int64_t number[SIDE_COUNT]; /* on a side that lacks the line, that of the next one */
    const char *function;       /* for a hunk's first row, the rest of git's @@ line */
    const struct row *twin;     /* where an added line was moved from, until excerpt_apply */
    const char *before, *after; /* whole lines to print around it, or NULL */
};

struct rows {
    struct row *items;
    size_t count;
    const char *path;
    struct buf folds; /* notes to print first */
    struct strings kept;
};

static inline bool row_is_changed(const struct row *row)
{
    return row->origin == '+' || row->origin == '-';
}

/* The number of the line that follows the row on that side. */
static inline int64_t row_next_number(const struct row *row, enum side side)
{
    return row->number[side] +
           (row->origin == ' ' || row->origin == (side == SIDE_HEAD ? '+' : '-'));
}

/* The bytes of the patch that the hunk at `index` takes, with its @@ line. */
size_t hunk_length(const struct changed_file *file, size_t index);
struct rows rows_of(const struct changed_file *file, const struct piece *piece);
/* A new string: the head's text with the patch undone, or NULL if that passes `max` bytes. */
char *base_text_of(const struct changed_file *file, const char *head, size_t max);
size_t row_indent(const struct row *row);
/* Whether they are equal after their indentation. */
bool row_same_code(const struct row *a, const struct row *b);
/* Takes over the text, and lends it for as long as the rows last. */
const char *rows_keep(struct rows *rows, char *text);
/* Appends a unified diff. Its notes start with a backslash, which the line of a file cannot. */
void rows_write(struct buf *out, const struct rows *rows);
void rows_free(struct rows *rows);
